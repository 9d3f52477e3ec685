//! Images on the system's clipboard, which holds 8-bit sRGB with alpha.

use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use arboard::{Clipboard, ImageData};

use super::Source;
use crate::pixels::{Image, Sample, Size};

/// The image that was copied, or the first file if files were. It may block, so keep it off the UI thread.
pub fn paste() -> Result<Source> {
    let files = with_clipboard(|clipboard| clipboard.get().file_list())?.unwrap_or_default();
    if let Some(file) = files.first() {
        return super::open(file);
    }
    let pasted = match with_clipboard(Clipboard::get_image)? {
        Err(arboard::Error::ContentNotAvailable) => bail!("the clipboard holds no image"),
        other => other.context("cannot read the clipboard")?,
    };
    let mut image = Image::from_interleaved(Size::new(pasted.width, pasted.height), 4, &pasted.bytes)?;
    image.alpha.take_if(|alpha| alpha.is_all_white());
    Ok(Source::from(image))
}

/// Takes an 8-bit image that is already in sRGB.
pub fn copy(image: &Image) -> Result<()> {
    ensure!(image.sample() == Sample::U8, "the clipboard takes 8-bit images only");
    let Size { width, height } = image.size();
    let bytes = super::encode::rgba(image).into();
    with_clipboard(|clipboard| clipboard.set_image(ImageData { width, height, bytes }))?
        .context("cannot write to the clipboard")
}

fn with_clipboard<T>(work: impl FnOnce(&mut Clipboard) -> T) -> Result<T> {
    // On X11 what was copied lasts only as long as its owner.
    static CLIPBOARD: Mutex<Option<Clipboard>> = Mutex::new(None);
    let mut slot = CLIPBOARD.lock().unwrap_or_else(PoisonError::into_inner);
    let clipboard = slot.take().map_or_else(Clipboard::new, Ok).context("there is no clipboard")?;
    Ok(work(slot.insert(clipboard)))
}
