//! A real server: buildbox-casd, which runs actions in bubblewrap. `BUILDBOX_DIR` names the
//! directory that holds it and buildbox-run.

use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use crate::support::{Project, SH, wait_until};
use crate::verdicts::{EVERY_VERDICT, SIDECARS, VERDICTS};

struct Casd {
    process: Child,
    url: String,
}

impl Casd {
    /// Its actions see `toolchain` as `/opt`.
    fn start(dir: &Path, toolchain: &Path) -> Self {
        let programs = PathBuf::from(std::env::var_os("BUILDBOX_DIR").expect("BUILDBOX_DIR is not set"));
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let system = ["/usr", "/bin", "/lib", "/lib64", "/etc/alternatives"].into_iter();
        let mounts = system
            .filter_map(|path| Some(format!("{}:{path}", Path::new(path).canonicalize().ok()?.display())));
        let mounts = mounts.chain([format!("{}:/opt", toolchain.display())]);
        let process = Command::new(programs.join("buildbox-casd"))
            .arg(format!("--bind={address}"))
            .arg(format!("--buildbox-run={}", programs.join("buildbox-run").display()))
            .arg("--runner-arg=--staging-mode=copy-or-link")
            .args(mounts.map(|mount| format!("--runner-arg=--ro-bind-mount={mount}")))
            .arg(dir.join("casd"))
            .spawn()
            .unwrap();
        let casd = Self { process, url: format!("grpc://{address}") };
        wait_until("buildbox-casd listens", || TcpStream::connect(address).is_ok());
        casd
    }
}

impl Drop for Casd {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

const MORE_SUITES: &str = r#"
[engine.large]
run = "{root}/large {source}"
[suite.large]
files = "large.in"
engines = "large"
"#;

#[test]
#[ignore = "needs buildbox-casd and bubblewrap"]
fn every_verdict_a_terminal_and_a_large_tool_are_as_they_are_here() {
    let project = Project::new(&format!("{SH}engines = 'sh'\n{SIDECARS}{MORE_SUITES}"), EVERY_VERDICT);
    project.add("-- large.in --\n-- large.stdout --\n1\n");
    let source = "#include <stdio.h>\nchar data[20 << 20] = {1};\nint main() { printf(\"%d\\n\", data[0]); }";
    project.compile("large", "", source);
    let verdicts = VERDICTS.replace('=', ":sh=") + " large:large=pass";
    let casd = Casd::start(project.dir.path(), &project.root.join("tests"));
    project.run("").has(&verdicts);
    project.run(&format!("--remote {}", casd.url)).has(&verdicts);
    let repeat = project.run(&format!("--remote {}", casd.url));
    repeat.has(&verdicts).says("uploaded 0 blobs");
    assert!(repeat.jobs().iter().any(|job| job["cached"] == true));
    let is_red = |job: &&serde_json::Value| !["pass", "xfail"].contains(&job["verdict"].as_str().unwrap());
    assert!(repeat.jobs().iter().filter(is_red).all(|job| job["cached"] == false));
}

#[test]
#[ignore = "needs buildbox-casd and bubblewrap"]
fn a_program_that_only_the_workers_have_is_used_and_watched() {
    let project = Project::new(&SH.replace("sh {source}", "/opt/only-there {source}"), "-- tests/a.sh --\n");
    project.write("../opt/only-there", "#!/bin/sh\n. /opt/library\n");
    project.write("../opt/library", "");
    let casd = Casd::start(project.dir.path(), &project.dir.path().join("opt"));
    let run = || project.run(&format!("--remote {}", casd.url));
    run().exits(0).ran("a");
    run().exits(0).ran("");
    project.write("../opt/library", "echo broken\n");
    run().has("a=fail");
}
