//! A real server: buildbox-casd, which runs actions in bubblewrap. `BUILDBOX_DIR` names the
//! directory that holds it and buildbox-run.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

pub struct Casd {
    process: Child,
    pub url: String,
}

impl Casd {
    /// Its actions see `toolchain` as `/opt`.
    pub fn start(dir: &Path, toolchain: &Path) -> Self {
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
        let mut casd = Self { process, url: format!("grpc://{address}") };
        while !speaks_http2(address).unwrap_or(false) {
            assert_eq!(casd.process.try_wait().unwrap(), None, "buildbox-casd has ended");
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        casd
    }
}

/// A bare connection proves too little: a child of another test can still hold the socket that chose the port.
fn speaks_http2(address: SocketAddr) -> io::Result<bool> {
    const SETTINGS: u8 = 4;
    let (mut stream, mut frame) = (TcpStream::connect(address)?, [0; 4]);
    stream.set_read_timeout(Some(std::time::Duration::from_secs(1)))?;
    stream.write_all(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0")?;
    stream.read_exact(&mut frame)?;
    Ok(frame[3] == SETTINGS)
}

impl Drop for Casd {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
