//! The pictures that come with the program.

use std::path::PathBuf;

use anyhow::Result;
use eframe::egui::IconData;

use crate::io::atomic;
use crate::store::Folders;

const SAMPLE: &[u8] = include_bytes!("../../assets/sample.jpg");

pub fn icon() -> IconData {
    eframe::icon_data::from_png_bytes(include_bytes!("../../assets/icon.png")).expect("the built-in icon is a PNG")
}

/// Puts the sample among the user's data, so that it opens, and keeps its edits, like any other file.
pub fn sample_file(folders: &Folders) -> Result<PathBuf> {
    let path = folders.data.join("sample").join("Lake at sunset.jpg");
    if std::fs::read(&path).ok().as_deref() != Some(SAMPLE) {
        atomic::replace(&path, SAMPLE)?;
    }
    Ok(path)
}
