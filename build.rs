//! Compiles the prefork library, which the binary then carries inside it.

use std::env::var;
use std::process::Command;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rustc-check-cfg=cfg(prefork, preload)");
    println!("cargo::rerun-if-changed=src/sys/serve.rs");
    println!("cargo::rerun-if-changed=src/sys/prefork");
    let target = var("TARGET")?;
    if !matches!(target.as_str(), "x86_64-unknown-linux-gnu" | "aarch64-unknown-linux-gnu") {
        return Ok(());
    }
    let mut rustc = Command::new(var("RUSTC")?);
    rustc
        .args(["src/sys/prefork/preload.rs", "--edition=2024", "--crate-type=cdylib", "--cfg=preload"])
        .args(["-Copt-level=2", "-Cpanic=abort", "-Clto", "-Cstrip=symbols", "--target", &target])
        .args(["-o", &format!("{}/preload.so", var("OUT_DIR")?)]);
    if let Ok(linker) = var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    if !rustc.status()?.success() {
        return Err("the prefork library did not compile".into());
    }
    println!("cargo::rustc-cfg=prefork");
    Ok(())
}
