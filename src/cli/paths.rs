//! Where the binary, its prefix and its library are. None of it needs /proc.

use alloc::ffi::CString;

use linux_raw_sys::general::AT_FDCWD;

use crate::modules::import::library;
use crate::modules::sys::config;
use crate::object::prelude::*;
use crate::rt::{embedded, env, io, sys};

pub fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    if name.starts_with(b"/") {
        name.to_vec()
    } else {
        [folder.strip_suffix(b"/").unwrap_or(folder), b"/", name].concat()
    }
}

pub fn parent(path: &[u8]) -> &[u8] {
    &path[..memchr::memrchr(b'/', path).map_or(0, |slash| slash.max(1))]
}

pub fn exists(path: &[u8]) -> bool {
    CString::new(path).is_ok_and(|path| sys::faccessat(AT_FDCWD, &path, 0).is_ok())
}

pub fn working_folder() -> Option<Vec<u8>> {
    let mut buffer = [0; 4096];
    sys::getcwd(&mut buffer).ok().map(|length| buffer[..length - 1].to_vec())
}

pub fn absolute(path: &[u8]) -> Vec<u8> {
    let folder = if path.starts_with(b"/") { None } else { working_folder() };
    folder.map_or_else(|| path.to_vec(), |folder| if matches!(path, b"" | b".") { folder } else { join(&folder, path) })
}

/// The absolute path with no `.` or `..` in it, and with `follow` no links either.
pub fn normal(path: &[u8], follow: bool) -> Vec<u8> {
    let parts = |path: &[u8]| path.rsplit(|&byte| byte == b'/').map(<[u8]>::to_vec).collect::<Vec<_>>();
    let (mut result, mut pending, mut links_left) =
        (b"/".to_vec(), parts(&absolute(path)), if follow { 40 } else { 0 });
    while let Some(part) = pending.pop() {
        let (longer, mut buffer) = (join(&result, &part), [0; 4096]);
        let mut link = || sys::readlinkat(AT_FDCWD, &CString::new(&longer[..]).ok()?, &mut buffer).ok();
        match &part[..] {
            b"" | b"." => {}
            b".." => result.truncate(parent(&result).len()),
            _ if links_left > 0
                && let Some(length) = link() =>
            {
                links_left -= 1;
                result.truncate(if buffer[0] == b'/' { 1 } else { result.len() });
                pending.extend(parts(&buffer[..length]));
            }
            _ => result = longer,
        }
    }
    result
}

pub struct Paths {
    pub executable: Vec<u8>,
    /// The binary that a virtual environment's is a link to, or a copy of.
    pub base_executable: Vec<u8>,
    pub prefix: Vec<u8>,
    pub library: Vec<u8>,
    /// Where a bundled app appears to be.
    pub app: Vec<u8>,
    pub is_bundle: bool,
    pub in_environment: bool,
}

fn executable() -> Vec<u8> {
    let name = env::args().next().unwrap_or_default();
    let started = rustix::param::linux_execfn().to_bytes();
    if name.contains(&b'/') {
        // A parent can pass any name at all.
        return normal(if name == started || exists(name) { name } else { started }, false);
    }
    let mut candidates =
        env::var("PATH").unwrap_or_default().split(|&byte| byte == b':').map(|folder| join(&absolute(folder), name));
    candidates.find(|path| !name.is_empty() && exists(path)).unwrap_or_else(|| normal(started, false))
}

impl Paths {
    pub fn find() -> Paths {
        let executable = executable();
        let (folder, is_bundle) = (parent(&executable), embedded::app().is_some());
        let settings = [parent(folder), folder]
            .into_iter()
            .filter(|_| !is_bundle)
            .find_map(|folder| io::read_file(&join(folder, b"pyvenv.cfg")).ok());
        let setting = |key: &[u8]| {
            let mut lines = settings.as_ref()?.split(|&byte| byte == b'\n');
            lines.find_map(|line| {
                Some(line.strip_prefix(key)?.trim_ascii_start().strip_prefix(b"=")?.trim_ascii().to_vec())
            })
        };
        let real =
            normal(&setting(b"executable").filter(|path| exists(path)).unwrap_or_else(|| executable.clone()), true);
        let installed =
            Some(parent(&real)).map(|folder| if folder.ends_with(b"/bin") { parent(folder) } else { folder });
        let prefix = config()
            .variable("PYTHONHOME")
            .and_then(|home| home.split(|&byte| byte == b':').next())
            .or(installed)
            .unwrap_or_default()
            .to_vec();
        let origin = library::standard().origin;
        let library = if !is_bundle && exists(&join(origin, b"os.py")) { origin.to_vec() } else { join(&real, b"lib") };
        let in_environment = settings.is_some();
        Paths {
            app: join(&real, b"app"),
            is_bundle,
            base_executable: if in_environment { real } else { executable.clone() },
            executable,
            prefix,
            library,
            in_environment,
        }
    }

    /// Whether `site` would add anything to the path, or might find something to run in these folders.
    pub fn need_site(&self, folders: &[Vec<u8>]) -> bool {
        let user_base = env::var("PYTHONUSERBASE")
            .map(<[u8]>::to_vec)
            .or_else(|| env::var("HOME").map(|home| join(home, b".local")));
        let mut bases = user_base.iter().filter(|_| !config().no_user_site).chain([&self.prefix]);
        let may_customize = |folder: &Vec<u8>| {
            let names = ["sitecustomize", "usercustomize"].map(|name| join(folder, name.as_bytes()));
            let is_there =
                |name: &Vec<u8>| ["", ".py", ".pyc"].iter().any(|end| exists(&[name, end.as_bytes()].concat()));
            // What is not a folder may be a zip file.
            !exists(&join(folder, b".")) || names.iter().any(is_there)
        };
        let has_packages = |base: &Vec<u8>| exists(&join(base, b"lib/python3.12/site-packages"));
        !self.is_bundle && (self.in_environment || bases.any(has_packages) || folders.iter().any(may_customize))
    }
}
