//! The moves and the looks that the tests of the real window share.

use std::path::{Path, PathBuf};

use image::{GenericImageView, RgbImage};

use crate::editor::Sandbox;
use crate::x11::{Window, setting};

/// Left, top, width and height.
type Area = [u32; 4];

pub fn cut(image: &RgbImage, [left, top, width, height]: Area) -> RgbImage {
    image.view(left, top, width, height).to_image()
}

pub fn mean(image: &RgbImage) -> f64 {
    image.iter().map(|&code| f64::from(code)).sum::<f64>() / image.len() as f64
}

#[track_caller]
pub fn assert_same(shown: &RgbImage, expected: &RgbImage, what: &str) {
    assert_eq!(shown.dimensions(), expected.dimensions(), "{what}");
    let differences = || shown.iter().zip(expected.iter()).map(|(a, b)| a.abs_diff(*b));
    let count = differences().filter(|&difference| difference > 0).count();
    assert!(count == 0, "{what}: {count} samples differ, by up to {}", differences().max().unwrap());
}

pub fn assert_device(window: &Window) {
    let status = window.frame["device"].as_str().unwrap();
    let device = setting("DEVICE").unwrap_or("cpu".to_owned()).to_uppercase();
    let route = setting("ROUTE").unwrap_or("host copy".to_owned());
    assert!(status.starts_with(&device) && status.ends_with(&route), "the status bar says {status}");
}

/// A copy, so that nothing is written beside the original.
pub fn photo(sandbox: &Sandbox) -> PathBuf {
    let Some(given) = setting("PHOTO").map(PathBuf::from) else {
        std::fs::write(sandbox.path("photo.jpg"), include_bytes!("../../assets/sample.jpg")).unwrap();
        return sandbox.path("photo.jpg");
    };
    let copy = sandbox.path(given.file_name().unwrap());
    std::fs::copy(given, &copy).unwrap();
    copy
}

pub fn add_filter(window: &mut Window, id: &str) {
    window.type_text(&format!("/{id}"));
    window.key("Return");
    window.await_edit();
}

pub fn export(window: &mut Window, path: &Path) -> RgbImage {
    window.key("ctrl+e");
    window.key("ctrl+a");
    window.type_text(path.to_str().unwrap());
    window.key("Return");
    window.await_notice("Exported");
    image::open(path).unwrap().to_rgb8()
}

/// The colour in the middle of the canvas.
pub fn color(window: &Window, name: &str) -> [u8; 3] {
    let [left, top, width, height] = window.pane();
    window.screenshot(name)[(left + width / 2, top + height / 2)].0
}
