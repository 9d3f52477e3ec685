//! Names, paths and amounts as people read them.

use std::ffi::OsStr;
use std::path::Path;

use crate::filters::Param;

/// Bytes that are not UTF-8 are read as Latin-1, which most such names are. Control codes show as `%1B`.
pub fn readable(name: impl AsRef<OsStr>) -> String {
    let chunks = name.as_ref().as_encoded_bytes().utf8_chunks();
    let letters = chunks.flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().copied().map(char::from)));
    letters.map(|c| if c.is_control() { format!("%{:02X}", u32::from(c)) } else { c.to_string() }).collect()
}

pub fn file_name(path: &Path) -> String {
    readable(path.file_name().unwrap_or(path.as_os_str()))
}

pub fn name_of(param: &Param) -> String {
    param.label.map_or_else(|| label(param.name), str::to_owned)
}

/// A parameter's or an option's name as a label: `long_edge` becomes `Long edge`.
pub fn label(name: &str) -> String {
    let word = |word: &str| match word {
        "ev" | "rgb" | "x" | "y" | "r" | "g" | "b" => word.to_uppercase(),
        _ => word.replace("color", "colour"),
    };
    sentence(&name.split('_').map(word).collect::<Vec<_>>().join(" "))
}

/// A message that was written for a terminal, with a capital and quotation marks.
pub fn prose(message: &str) -> String {
    let mut marks = ['“', '”'].into_iter().cycle();
    sentence(
        &message
            .chars()
            .filter_map(|letter| if letter == '`' { marks.next() } else { Some(letter) })
            .collect::<String>(),
    )
}

/// Gives a capital to a first word of plain letters. A file's name stays as it is.
fn sentence(text: &str) -> String {
    if !text.split(' ').next().is_some_and(|word| word.chars().all(char::is_alphanumeric)) {
        return text.to_owned();
    }
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Six significant digits at most, and no trailing zeros.
pub fn number(value: f64) -> String {
    let rounded: f64 = if value.fract() == 0.0 { value } else { format!("{value:.5e}").parse().unwrap_or(value) };
    if rounded != 0.0 && !(1e-5..1e10).contains(&rounded.abs()) {
        format!("{rounded:e}")
    } else {
        // Adding zero turns -0 into 0.
        (rounded + 0.0).to_string()
    }
}

pub fn milliseconds(ms: f32) -> String {
    format!("{ms:.*} ms", usize::from(ms < 10.0))
}

/// Such as `40 s` or `12 min`.
pub fn duration(time: std::time::Duration) -> String {
    match time.as_secs() {
        seconds @ ..100 => format!("{} s", seconds.max(1)),
        seconds @ ..6000 => format!("{} min", (seconds + 30) / 60),
        seconds => format!("{:.1} h", seconds as f64 / 3600.0),
    }
}

/// Such as `1 image` or `3 images`.
pub fn count(amount: usize, noun: &str) -> String {
    format!("{amount} {noun}{}", if amount == 1 { "" } else { "s" })
}
