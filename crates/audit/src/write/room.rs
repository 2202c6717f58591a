//! Whether a file would take another record, found without writing one.

use std::{
    fs::File,
    io::{self, Write},
};

pub(super) fn check_room(mut file: &File) -> io::Result<()> {
    // A device or a failed file system turns away even an empty write.
    let _ = file.write(&[])?;
    #[cfg(unix)]
    check_disk(&rustix::fs::fstatvfs(file)?)?;
    Ok(())
}

#[cfg(unix)]
fn check_disk(disk: &rustix::fs::StatVfs) -> io::Result<()> {
    /// Enough for the records of the calls that are under way when the disk fills.
    const LEAST_FREE_KIB: u64 = 64;

    if disk.f_flag.contains(rustix::fs::StatVfsMountFlags::RDONLY) {
        return Err(rustix::io::Errno::ROFS.into());
    }
    // A file system with no size of its own reports no blocks at all.
    if disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < LEAST_FREE_KIB << 10 {
        let cause = format!("No space left on its disk (under {LEAST_FREE_KIB} KiB)");
        return Err(io::Error::new(io::ErrorKind::StorageFull, cause));
    }
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use rustix::fs::{StatVfs, StatVfsMountFlags};

    use super::*;

    #[test]
    fn a_disk_must_be_writable_and_have_room_unless_it_has_no_size() {
        let verdict = |f_blocks, f_bavail, f_flag| {
            let disk = StatVfs { f_blocks, f_bavail, f_flag, f_frsize: 4096, ..rustix::fs::statvfs(".").unwrap() };
            check_disk(&disk).map_err(|error| error.kind())
        };
        let writable = StatVfsMountFlags::empty();
        assert_eq!(verdict(1000, 16, writable), Ok(()));
        assert_eq!(verdict(0, 0, writable), Ok(()));
        assert_eq!(verdict(1000, 15, writable), Err(io::ErrorKind::StorageFull));
        assert_eq!(verdict(1000, 16, StatVfsMountFlags::RDONLY), Err(io::ErrorKind::ReadOnlyFilesystem));
    }
}
