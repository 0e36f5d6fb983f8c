//! Turns a warden into a fork server for one program, by preloading the library in `preload.rs`.

use std::io;
use std::path::Path;

use super::Handle;
use super::warden::{Exit, Launch, Status, Warden};

/// Why `program` cannot be a fork server, as far as its file tells.
#[cfg(prefork)]
pub fn obstacle(program: &Path) -> Option<&'static str> {
    use super::trace::interpreter;
    use bstr::ByteSlice;

    let Ok(content) = std::fs::read(program) else { return Some("it cannot be read") };
    if content.starts_with(b"#!") {
        return Some("it is a script");
    }
    match interpreter(program) {
        Err(_) => Some("it is setuid, or not a program of this machine"),
        Ok(None) => Some("it is statically linked"),
        Ok(Some(loader))
            if !loader.contains_str("ld-linux") || !content.contains_str("__libc_start_main") =>
        {
            Some("it does not start through glibc")
        }
        Ok(Some(_)) => {
            let sanitizers =
                ["__asan_init\0", "__tsan_init\0", "__msan_init\0", "__lsan_init\0", "liblsan.so"];
            // Dynamic symbols come first in the file; a compiler merely mentions these later on.
            let head = &content[..content.len().min(1 << 20)];
            sanitizers.iter().any(|name| head.contains_str(name)).then_some("it is built with a sanitizer")
        }
    }
}

#[cfg(not(prefork))]
pub fn obstacle(_: &Path) -> Option<&'static str> {
    Some("prefork needs Linux with glibc")
}

/// Starts the program in the warden's place. It answers like a job that ends; see [`refusal`].
/// `output` gets whatever the program prints before it serves.
pub fn start(warden: &mut Warden, launch: &Launch, output: Handle) -> io::Result<()> {
    if launch.env.iter().any(|entry| entry.starts_with(b"LD_PRELOAD=")) {
        return Err(io::Error::other("it has LD_PRELOAD set"));
    }
    let mut env = launch.env.to_vec();
    // The library arrives as stdin, so it needs no file. Binding now spares each fork the work.
    env.extend(["LD_PRELOAD=/proc/self/fd/0".into(), "LD_BIND_NOW=1".into()]);
    let traced = if warden.listener.is_some() { "traced" } else { "plain" };
    let argv = [launch.argv[0].clone(), traced.into()];
    let library = library()?;
    let launch = Launch { argv: &argv, env: &env, ..*launch };
    warden.turn_into(&launch, [super::AsHandle::as_fd(&library), output, output])
}

/// Why a started server does not serve, from its first reply.
pub fn refusal(warden: &mut Warden, reply: Option<io::Result<Exit>>) -> Option<&'static str> {
    let reason = match reply {
        Some(Ok(Exit { status: Status::Code(0), .. })) => {
            warden.come_back();
            return None;
        }
        Some(Ok(_)) => "its libraries start threads or open files as they load",
        _ => "it did not start as a server",
    };
    warden.destroy();
    Some(reason)
}

#[cfg(prefork)]
fn library() -> io::Result<std::fs::File> {
    let memory = rustix::fs::memfd_create("prefork", rustix::fs::MemfdFlags::CLOEXEC)?;
    let mut file = std::fs::File::from(memory);
    io::Write::write_all(&mut file, include_bytes!(concat!(env!("OUT_DIR"), "/preload.so")))?;
    Ok(file)
}

#[cfg(not(prefork))]
fn library() -> io::Result<std::fs::File> {
    Err(io::ErrorKind::Unsupported.into())
}
