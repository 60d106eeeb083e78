//! Writing a segment, so that no line that was appended is lost without an error.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use crate::disk::files;
use crate::error::{Error, Result};

/// The size at which a segment is closed and the next begun. Segments are meant to be committed,
/// and GitHub warns of a file over 50 MiB and refuses one over 100 MiB.
const FULL: u64 = 48 * files::MIB;

/// A new segment, open for appending. It is removed again if it stays empty.
#[derive(Debug)]
pub(crate) struct Appender {
    path: PathBuf,
    file: File,
    length: u64,
    /// Whether a line was torn and could not be taken back.
    is_torn: bool,
    /// The latest sync in the background.
    syncing: Option<JoinHandle<io::Result<()>>>,
    sync_began: Instant,
}

impl Appender {
    pub fn create(folder: &Path) -> Result<Self> {
        let path = folder.join(format!("{}.jsonl", unique_name()));
        let file = fs::create_dir_all(folder)
            .and_then(|()| File::options().read(true).append(true).create_new(true).open(&path))
            .map_err(|cause| Error::writing(&path, cause))?;
        Ok(Self {
            path,
            file,
            length: 0,
            is_torn: false,
            syncing: None,
            sync_began: Instant::now(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Appends a line of JSON in one write.
    pub fn append(&mut self, json: &str) -> Result<()> {
        if self.is_torn {
            return Err(Error::writing(&self.path, "an earlier write failed"));
        }
        if self.file.metadata().is_ok_and(|file| file.len() < self.length) {
            let error = Error::writing(&self.path, "another program has cut it short");
            *self = Self::create(files::folder_of(&self.path))?;
            return self.append(json).and(Err(error));
        }
        let line = format!("{json}\n");
        if self.length > 0 && self.length + line.len() as u64 > FULL {
            self.sync()?;
            *self = Self::create(files::folder_of(&self.path))?;
        }
        if let Err(cause) = self.file.write_all(line.as_bytes()) {
            self.is_torn = self.file.set_len(self.length).is_err();
            return Err(Error::writing(&self.path, cause));
        }
        self.length += line.len() as u64;
        self.keep_in_place()?;
        self.sync_now_and_then().map_err(|cause| Error::writing(&self.path, cause))
    }

    /// `git stash`, `git clean` and editors delete or replace a file that is open, and what is
    /// written to it after that is lost. So its lines go to a new segment. That has a new name,
    /// because `git stash pop` needs the old one.
    pub fn keep_in_place(&mut self) -> Result<()> {
        const TRIES: usize = 5;
        for _ in 0..TRIES {
            if self.is_in_place() {
                return Ok(());
            }
            let mut copy = Self::create(files::folder_of(&self.path))?;
            let copied = self.file.rewind().and_then(|()| io::copy(&mut self.file, &mut copy.file));
            copy.length = copied.map_err(|cause| Error::writing(&copy.path, cause))?;
            *self = copy;
        }
        Err(Error::writing(&self.path, "another program keeps removing it"))
    }

    fn is_in_place(&self) -> bool {
        #[cfg(unix)]
        let identity = |file: fs::Metadata| std::os::unix::fs::MetadataExt::ino(&file);
        #[cfg(not(unix))]
        let identity = |file: fs::Metadata| file.len();
        let (named, open) = (fs::metadata(&self.path), self.file.metadata());
        named.is_ok_and(|named| open.is_ok_and(|open| identity(named) == identity(open)))
    }

    /// Keeps what a power cut can lose to about a second's lines, without making any line wait.
    fn sync_now_and_then(&mut self) -> io::Result<()> {
        let is_idle = self.syncing.as_ref().is_none_or(JoinHandle::is_finished);
        if is_idle && self.sync_began.elapsed().as_secs() >= 1 {
            self.await_sync()?;
            let file = self.file.try_clone()?;
            self.syncing = Some(thread::Builder::new().spawn(move || file.sync_data())?);
            self.sync_began = Instant::now();
        }
        Ok(())
    }

    fn await_sync(&mut self) -> io::Result<()> {
        self.syncing.take().and_then(|thread| thread.join().ok()).unwrap_or(Ok(()))
    }

    /// Waits until every line is on the disk.
    pub fn sync(&mut self) -> Result<()> {
        self.keep_in_place()?;
        let synced = self.await_sync().and_then(|()| self.file.sync_data());
        synced.map_err(|cause| Error::writing(&self.path, cause))
    }
}

impl Drop for Appender {
    fn drop(&mut self) {
        if self.length == 0 {
            // An empty segment that stays behind does no harm.
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// A name that sorts by time and that no other process, on any machine, picks.
pub(crate) fn unique_name() -> String {
    let now = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S");
    format!("{now}-{}", &uuid::Uuid::new_v4().simple().to_string()[..12])
}
