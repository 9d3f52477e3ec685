//! Builds the libraries beside this file, which fail where real ones seldom do.
//!
//! With `HALATION_TEST_DRIVER=libcuda.so.1`, the stand-in driver passes calls on to the real one.

#![allow(dead_code, reason = "each test program uses a part")]

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

fn build(source: &str, name: &str, options: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("source.c"), source).unwrap();
    let mut cc = Command::new("cc");
    cc.current_dir(folder.path()).args(["-shared", "-fPIC", "-o", name, "source.c", "-ldl", "-lpthread"]).args(options);
    assert!(cc.status().unwrap().success());
    folder
}

pub struct Driver(TempDir);

/// What the driver saw of one process.
#[derive(Debug, serde::Deserialize)]
pub struct Report {
    pub calls: usize,
    /// The number of the last call that fetched pixels.
    pub last_download: usize,
    pub launches: usize,
    /// The launches before the last allocation.
    pub last_allocation: usize,
    /// Per-pixel programs that were compiled.
    pub programs: usize,
    /// Bytes of whole rows, tables and counts, either way.
    pub copied: usize,
    /// Allocations that failed.
    pub refusals: usize,
    pub peak: usize,
    pub held: usize,
}

impl Driver {
    pub fn new(options: &[&str]) -> Self {
        Self(build(include_str!("driver.c"), "libcuda.so", options))
    }

    /// Whether kernels really run.
    pub fn is_real() -> bool {
        std::env::var_os("HALATION_TEST_DRIVER").is_some()
    }

    pub fn load_into<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        let others = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let others = std::env::split_paths(&others).filter(|path| !path.as_os_str().is_empty());
        let paths = std::env::join_paths([self.0.path().to_owned()].into_iter().chain(others)).unwrap();
        command.envs(std::env::var_os("HALATION_TEST_DRIVER").map(|real| ("DRIVER_REAL", real)));
        command.env("LD_LIBRARY_PATH", paths).env("DRIVER_REPORT", self.path("report"))
    }

    /// Of the last process to exit.
    pub fn report(&self) -> Report {
        serde_json::from_slice(&std::fs::read(self.path("report")).unwrap()).unwrap()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }
}

pub struct Disk(TempDir);

impl Disk {
    pub fn new() -> Self {
        Self(build(include_str!("disk.c"), "disk.so", &[]))
    }

    /// No file below `folder` can grow past `bytes`.
    pub fn fills<'c>(&self, command: &'c mut Command, folder: &Path, bytes: usize) -> &'c mut Command {
        command
            .env("LD_PRELOAD", self.0.path().join("disk.so"))
            .env("DISK_FOLDER", folder)
            .env("DISK_BYTES", bytes.to_string())
    }

    /// The process is killed once a file below `folder` has `bytes`.
    pub fn kills<'c>(&self, command: &'c mut Command, folder: &Path, bytes: usize) -> &'c mut Command {
        self.fills(command, folder, bytes).env("DISK_KILLS", "1")
    }
}
