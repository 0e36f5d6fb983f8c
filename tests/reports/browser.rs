//! Headless Chromium, driven over its debugging pipe.

#![allow(dead_code, reason = "the tests and the benchmark each use their own share")]

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

/// The pipe is descriptors 3 and 4. As root, Chromium starts only without its sandbox.
const LAUNCH: &str = r#"
[ "$(id -u)" = 0 ] && set -- "$@" --no-sandbox
exec "${CHROMIUM:-chromium}" --headless --disable-gpu --no-first-run --disable-background-networking \
  --disable-component-update --disable-sync --window-size=1280,800 --remote-debugging-pipe "$@" \
  3<&0 4>&1 </dev/null >/dev/null 2>&1"#;

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Value,
    requests: u64,
    _profile: tempfile::TempDir,
}

impl Browser {
    pub fn start() -> Self {
        let profile = tempfile::tempdir().unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", LAUNCH, "sh"]).arg(format!("--user-data-dir={}", profile.path().display()));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, replies, session: Value::Null, requests: 0, _profile: profile };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let page = json!({ "targetId": target["targetId"], "flatten": true });
        browser.session = browser.call("Target.attachToTarget", page)["sessionId"].take();
        browser.call("Page.enable", json!({}));
        browser.call("Runtime.enable", json!({}));
        browser
    }

    /// Returns once the page has been drawn.
    pub fn open(&mut self, file: &Path) {
        self.send("Page.navigate", json!({ "url": format!("file://{}", file.display()) }));
        self.receive(|message| message["method"] == "Page.loadEventFired");
        self.eval("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
    }

    pub fn eval(&mut self, script: &str) -> Value {
        let request = json!({ "expression": script, "returnByValue": true, "awaitPromise": true });
        let mut reply = self.call("Runtime.evaluate", request);
        assert!(reply["exceptionDetails"].is_null(), "{script}: {reply}");
        reply["result"]["value"].take()
    }

    /// What the first such element shows.
    pub fn text(&mut self, selector: &str) -> String {
        let text = self.eval(&format!("document.querySelector({}).innerText", json!(selector)));
        text.as_str().unwrap().to_owned()
    }

    /// Keys with spaces between them: characters, or names such as `Enter`.
    pub fn press(&mut self, keys: &str) {
        for key in keys.split(' ') {
            let (code, text) = match key {
                "Tab" => (9, ""),
                "Enter" => (13, "\r"),
                "Escape" => (27, ""),
                "End" => (35, ""),
                "Home" => (36, ""),
                "ArrowRight" => (39, ""),
                "ArrowDown" => (40, ""),
                _ => (0, key),
            };
            for kind in ["keyDown", "keyUp"] {
                let event = json!({ "type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code });
                self.call("Input.dispatchKeyEvent", event);
            }
        }
    }

    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.send(method, parameters);
        let id = self.requests;
        self.receive(|message| message["id"] == id)["result"].take()
    }

    fn send(&mut self, method: &str, parameters: Value) {
        self.requests += 1;
        let mut message = json!({ "id": self.requests, "method": method, "params": parameters });
        if !self.session.is_null() {
            message["sessionId"] = self.session.clone();
        }
        self.process
            .stdin
            .as_ref()
            .unwrap()
            .write_all(format!("{message}\0").as_bytes())
            .expect("Chromium runs");
    }

    /// Any exception in the page fails the test.
    fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "Chromium is missing, or has ended");
            let message: Value = serde_json::from_slice(&bytes).unwrap();
            assert!(
                message["method"] != "Runtime.exceptionThrown" && message["error"].is_null(),
                "{message}"
            );
            if is_wanted(&message) {
                return message;
            }
        }
    }
}

impl Drop for Browser {
    /// Chromium ends when its pipe closes, which `wait` does first.
    fn drop(&mut self) {
        _ = self.process.wait();
    }
}
