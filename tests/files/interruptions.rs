//! A full disk, or a kill, in the middle of an export or an autosave.

use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use halation::chain::Edits;
use halation::pixels::{Sample, Size};
use halation::store::{Folders, Sidecar};

use crate::stand_ins::Disk;
use crate::support::*;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![
        an_export_leaves_the_old_file_whole[Linux, Libheif],
        an_autosave_leaves_the_old_edits_whole[Linux],
        what_a_kill_left_is_tidied_away[Linux],
    ]
}

fn an_export_leaves_the_old_file_whole() -> Result<()> {
    let (folder, disk) = (Folder::new(), Disk::new());
    for name in ["in/a.png", "in/b.png"] {
        folder.save(name, &noise(Size::new(150, 100), 3, Sample::U8));
    }
    for format in ["jpg", "png", "tif", "webp", "avif", "exr"] {
        let old = folder.write(format!("{format}/a.{format}"), "old");
        let apply = || {
            let mut command = folder.command();
            command.args(["apply", "in", "-o", format, "--format", format, "--overwrite"]);
            command
        };
        for bytes in [0, 3000] {
            let said = exits(disk.fills(&mut apply(), &folder.path(format), bytes), 1).stderr;
            assert_says(&said, &["No space left", "2 failed; the disk is full"]);
            assert_eq!(folder.list(format), [format!("a.{format}")]);
        }
        assert_eq!(disk.kills(&mut apply(), &folder.path(format), 3000).output()?.status.code(), None);
        assert_eq!(std::fs::read(old)?, b"old");
        assert!(!folder.path(format!("{format}/b.{format}")).exists());
    }
    Ok(())
}

/// Names an image, and makes the test program call [`autosave`] for it and nothing else.
pub const AUTOSAVE: &str = "HALATION_TEST_AUTOSAVE";

pub fn autosave(image: &Path) {
    if let Err(error) = Sidecar::open(image, &Folders::for_user()).0.save(&chain(&["median", "sharpen"]).into()) {
        eprintln!("{error:#}");
        std::process::exit(1);
    }
}

fn an_autosave_leaves_the_old_edits_whole() -> Result<()> {
    let (folder, disk, old) = (Folder::new(), Disk::new(), Edits::from(chain(&["invert"])));
    let (image, folders) = (folder.write("photos/a.jpg", ""), Folders::under(&folder.path(".home")));
    Sidecar::open(&image, &folders).0.save(&old)?;
    let mut saver = folder.program(std::env::current_exe()?);
    saver.env(AUTOSAVE, &image);

    assert_says(&exits(disk.fills(&mut saver, &folder.path(""), 30), 1).stderr, &["No space left"]);
    assert_eq!(Sidecar::open(&image, &folders).1?, old);
    assert_eq!(disk.kills(&mut saver, &folder.path(""), 30).output()?.status.code(), None);
    assert_eq!(Sidecar::open(&image, &folders).1?, old);
    exits(saver.env_remove("LD_PRELOAD"), 0);
    assert_eq!(Sidecar::open(&image, &folders).1?.chain.steps.len(), 2);
    Ok(())
}

fn what_a_kill_left_is_tidied_away() -> Result<()> {
    let (folder, disk) = (Folder::new(), Disk::new());
    folder.save("in.png", &noise(Size::new(150, 100), 3, Sample::U8));
    disk.kills(folder.command().args(["apply", "in.png", "-o", "out/"]), &folder.path("out"), 3000).output()?;
    assert_eq!(folder.list("out").len(), 1);
    let in_progress = std::fs::File::open(folder.write("out/.halation-other.part", ""))?;
    in_progress.lock()?;
    folder.write("out/download.part", "");
    for name in folder.list("out") {
        std::fs::File::open(folder.path("out").join(name))?
            .set_modified(SystemTime::now() - Duration::from_secs(600))?;
    }
    folder.run("apply in.png -o out/", 0);
    assert_eq!(folder.list("out"), [".halation-other.part", "download.part", "in.png"]);
    Ok(())
}
