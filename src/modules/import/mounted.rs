//! Shows the embedded files as read-only folders under the binary's own path, so that `open`, `stat` and `listdir`
//! work on them.
//!
//! The kernel answers `ENOTDIR` for any path under a file. Each function here takes over from that error, so other
//! paths cost nothing.

use alloc::collections::BTreeMap;
use linux_raw_sys::general::*;

use super::library::Tree;
use crate::bytecode::packed::File;
use crate::modules::posix::normalize;
use crate::object::prelude::*;
use crate::rt::io;
use crate::rt::sys::{self, Errno, Fd, Record};

/// 1980, the earliest time that a zip file can record.
const MODIFIED: u64 = 315_619_200;

enum Node {
    File(File<'static>),
    /// With the prefix that its files' paths have.
    Folder(Tree, Vec<u8>),
}

fn look_up(failure: Errno, path: &[u8]) -> sys::Result<Node> {
    if failure != Errno::ENOTDIR {
        return Err(failure);
    }
    let path = normalize(path);
    let (tree, rest) = Tree::holding(&path).ok_or(failure)?;
    let prefix = if rest.is_empty() { Vec::new() } else { [rest, b"/"].concat() };
    let has_files = tree.under(&prefix).next().is_some();
    tree.find(rest).map(Node::File).or(has_files.then_some(Node::Folder(tree, prefix))).ok_or(Errno::ENOENT)
}

fn contents(file: File) -> sys::Result<Vec<u8>> {
    let mut contents = Vec::new();
    contents.try_reserve_exact(file.size as usize).map_err(|_| Errno::ENOMEM)?;
    contents.resize(file.size as usize, 0);
    file.expand(&mut contents);
    Ok(contents)
}

pub fn read(failure: Errno, path: &[u8]) -> sys::Result<Vec<u8>> {
    let Node::File(file) = look_up(failure, path)? else { return Err(Errno::EISDIR) };
    contents(file)
}

/// A descriptor of a copy in memory.
pub fn open(failure: Errno, path: &[u8], flags: u32) -> sys::Result<Fd> {
    let contents = match read(failure, path) {
        Ok(_) | Err(Errno::ENOENT) if failure == Errno::ENOTDIR && flags & (O_ACCMODE | O_CREAT | O_TRUNC) != 0 => {
            Err(Errno::EROFS)
        }
        Ok(_) if flags & O_DIRECTORY != 0 => Err(Errno::ENOTDIR),
        result => result,
    }?;
    let fd = sys::memfd_create(c"embedded", MFD_CLOEXEC)?;
    io::write_all(fd, &contents).and_then(|()| sys::lseek(fd, 0, 0)).map(|_| fd).inspect_err(|_| _ = sys::close(fd))
}

pub fn status(failure: Errno, path: &[u8]) -> sys::Result<stat> {
    // Modes are those of an installed file, since programs copy them.
    let (mode, size, address) = match look_up(failure, path)? {
        Node::File(file) => (S_IFREG | 0o644, file.size, file.path.as_ptr().addr()),
        Node::Folder(tree, prefix) => {
            let first = tree.under(&prefix).next().map_or(0, |file| file.path.as_ptr().addr());
            (S_IFDIR | 0o755, 0, first + prefix.len() + (1 << 48))
        }
    };
    Ok(stat {
        st_mode: mode,
        st_ino: address as u64,
        st_nlink: 1,
        st_size: size.into(),
        st_blksize: 4096,
        st_blocks: size.div_ceil(512).into(),
        st_atime: MODIFIED,
        st_mtime: MODIFIED,
        st_ctime: MODIFIED,
        ..stat::zeroed()
    })
}

pub fn access(failure: Errno, path: &[u8], mode: i32) -> bool {
    let refused = |node| if matches!(node, Node::File(_)) { W_OK | X_OK } else { W_OK };
    look_up(failure, path).is_ok_and(|node| mode as u32 & refused(node) == 0)
}

/// A folder's entries, as `getdents` gives them.
pub fn list(failure: Errno, path: &[u8]) -> sys::Result<Vec<u8>> {
    let Node::Folder(tree, prefix) = look_up(failure, path)? else { return Err(Errno::ENOTDIR) };
    let entry = |file: File<'static>| {
        let rest = &file.path[prefix.len()..];
        memchr::memchr(b'/', rest).map_or((rest, DT_REG), |slash| (&rest[..slash], DT_DIR))
    };
    let mut records = Vec::new();
    for (name, kind) in tree.under(&prefix).map(entry).collect::<BTreeMap<_, _>>() {
        let inode = status(failure, &[path, b"/", name].concat())?.st_ino;
        let length = (name.len() + 20) as u16;
        records.extend([&inode.to_le_bytes()[..], &[0; 8], &length.to_le_bytes(), &[kind as u8], name, &[0]].concat());
    }
    Ok(records)
}
