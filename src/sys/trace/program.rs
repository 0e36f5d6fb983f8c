//! What the kernel opens, unseen by the filter, when it runs a file.

use std::fs::File;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

use bstr::{BString, ByteSlice};

const MACHINE: u16 = if cfg!(target_arch = "x86_64") { libc::EM_X86_64 } else { libc::EM_AARCH64 };

/// The `#!` or ELF interpreter of `program`, or why it must not run traced.
pub fn interpreter(program: &Path) -> Result<Option<BString>, &'static str> {
    let unreadable = |_| "it runs a program that cannot be read";
    let file = File::open(program).map_err(unreadable)?;
    let has_capabilities = rustix::fs::fgetxattr(&file, "security.capability", &mut [0; 64]).is_ok();
    if file.metadata().map_err(unreadable)?.mode() & 0o6000 != 0 || has_capabilities {
        return Err("it runs a program with privileges of its own");
    }
    let mut head = [0; 256];
    let length = file.read_at(&mut head, 0).map_err(unreadable)?;
    if let Some(line) = head[..length].strip_prefix(b"#!") {
        let mut words = line.split(|byte| b" \t\n".contains(byte)).filter(|word| !word.is_empty());
        return Ok(words.next().map(BString::from));
    }
    let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |sum, byte| sum << 8 | u64::from(*byte));
    if !head.starts_with(b"\x7fELF\x02\x01") || number(&head[18..20]) != u64::from(MACHINE) {
        return Err("it runs a program of another machine or format");
    }
    let (table, size) = (number(&head[32..40]), number(&head[54..56]));
    for index in 0..number(&head[56..58]) {
        let mut segment = [0; 56];
        file.read_exact_at(&mut segment, table.saturating_add(index * size)).map_err(unreadable)?;
        if number(&segment[..4]) == u64::from(libc::PT_INTERP) {
            let mut name = vec![0; number(&segment[32..40]).min(4096) as usize];
            file.read_exact_at(&mut name, number(&segment[8..16])).map_err(unreadable)?;
            return Ok(Some(name.trim_end_with(|c| c == '\0').into()));
        }
    }
    Ok(None)
}
