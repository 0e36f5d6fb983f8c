//! The small, fixed environment of a job, and finding programs in it.

use std::path::PathBuf;
use std::sync::LazyLock;

use bstr::{BString, ByteSlice};

use super::task::{HOME, TMPDIR};
use crate::sys;

/// Version managers' shims find their toolchains through these, which default to the real home.
const SHIM_HOMES: [(&str, &str); 11] = [
    ("RUSTUP_HOME", ".rustup"),
    ("CARGO_HOME", ".cargo"),
    ("PYENV_ROOT", ".pyenv"),
    ("RBENV_ROOT", ".rbenv"),
    ("NODENV_ROOT", ".nodenv"),
    ("VOLTA_HOME", ".volta"),
    ("ASDF_DATA_DIR", ".asdf"),
    ("MISE_DATA_DIR", ".local/share/mise"),
    ("OPAMROOT", ".opam"),
    ("ELAN_HOME", ".elan"),
    ("JULIAUP_DEPOT_PATH", ".julia"),
];
const PASSED: [&str; 6] =
    [sys::LIBRARY_PATH, "RUSTUP_TOOLCHAIN", "PYENV_VERSION", "RBENV_VERSION", "SDKROOT", "DEVELOPER_DIR"];

/// What a job on another machine starts from: nothing of the caller's.
pub fn portable() -> Vec<BString> {
    let fixed = [
        ("PATH", "/usr/local/bin:/usr/bin:/bin"),
        ("HOME", HOME),
        ("TMPDIR", TMPDIR),
        ("LANG", sys::UTF8_LOCALE),
    ];
    fixed.map(|(name, value)| format!("{name}={value}").into()).into()
}

/// What every job on this machine starts from.
pub fn base() -> Vec<BString> {
    static BASE: LazyLock<Vec<BString>> = LazyLock::new(|| {
        let mut env = portable();
        for (name, default) in SHIM_HOMES {
            if let Some(dir) = std::env::home_dir().map(|home| home.join(default)).filter(|dir| dir.is_dir())
            {
                set(&mut env, name, sys::bytes(&dir));
            }
        }
        let names = ["PATH"].into_iter().chain(PASSED).chain(SHIM_HOMES.map(|(name, _)| name));
        names.for_each(|name| pass(&mut env, name));
        env
    });
    BASE.clone()
}

pub fn get<'a>(env: &'a [BString], name: &str) -> Option<&'a [u8]> {
    env.iter().find_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="))
}

pub fn set(env: &mut Vec<BString>, name: impl AsRef<[u8]>, value: impl AsRef<[u8]>) {
    let entry = BString::from([name.as_ref(), b"=", value.as_ref()].concat());
    let prefix = &entry[..=name.as_ref().len()];
    match env.iter().position(|known| known.starts_with(prefix)) {
        Some(index) => env[index] = entry,
        None => env.push(entry),
    }
}

/// Copies the caller's variable, or with a final `*`, all that start so.
pub fn pass(env: &mut Vec<BString>, name: &str) {
    if let Some(prefix) = name.strip_suffix('*') {
        let mut matching: Vec<_> =
            std::env::vars_os().filter(|(n, _)| sys::bytes(n).starts_with_str(prefix)).collect();
        matching.sort();
        matching.iter().for_each(|(name, value)| set(env, sys::bytes(name), sys::bytes(value)));
    } else if let Some(value) = std::env::var_os(name) {
        set(env, name, sys::bytes(&value));
    }
}

/// Where `program` may be, in the order that a shell would look.
pub fn candidates<'a>(
    program: &'a [u8],
    env: &'a [BString],
    dir: &'a [u8],
) -> impl Iterator<Item = PathBuf> + 'a {
    let search = get(env, "PATH").filter(|_| !program.contains(&b'/'));
    let dirs = search.unwrap_or_default().split_str(":");
    dirs.map(move |entry| sys::path(dir).join(sys::path(entry)).join(sys::path(program)))
}

pub fn find_program(program: &[u8], env: &[BString], dir: &[u8]) -> Option<PathBuf> {
    candidates(program, env, dir).find(|path| sys::files::is_executable(path))
}

/// Why [`find_program`] found nothing.
pub fn missing_program(program: &[u8], dir: &[u8]) -> String {
    let name = crate::text::visible(program);
    match sys::path(dir).join(sys::path(program)) {
        _ if !program.contains(&b'/') => format!("the program `{name}` is not on the PATH"),
        path if path.exists() => format!("`{name}` is not executable"),
        _ => format!("the program `{name}` does not exist"),
    }
}
