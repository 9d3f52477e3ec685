//! `halation info`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::io::{self, Source};

#[derive(clap::Args)]
pub struct Info {
    image: PathBuf,
    /// The page of a TIFF stack to read
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), default_value_t = 1)]
    page: u32,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Info {
    pub fn run(self) -> Result<ExitCode> {
        let source = io::open_page(&self.image, self.page as usize - 1)?;
        source.warnings.iter().for_each(|warning| eprintln!("note: {warning}"));
        super::print(if self.json { format!("{:#}", as_json(&source)) } else { as_text(&source) })?;
        Ok(ExitCode::SUCCESS)
    }
}

fn as_json(source: &Source) -> Value {
    let Source { image, metadata, .. } = source;
    let exif: Map<_, _> = metadata.exif_entries().into_iter().map(|(name, value)| (name, value.into())).collect();
    json!({
        "format": source.format,
        "width": image.size().width,
        "height": image.size().height,
        "channels": image.channels(),
        "depth": image.sample().bits(),
        "counts": image.holds_counts,
        "pages": source.pages,
        "profile": image.space.name(),
        "has_icc": source.has_icc,
        "metadata": {
            "density": metadata.density.map(|d| json!({ "x": d.x, "y": d.y, "unit": d.unit.name() })),
            "pixel_size_um": metadata.density.and_then(io::Density::pixel_size_micrometres),
            "gps": metadata.has_gps(),
            "xmp": metadata.xmp().is_some(),
            "iptc": metadata.has_iptc(),
            "exif": exif,
        },
        "warnings": source.warnings,
    })
}

fn as_text(source: &Source) -> String {
    let Source { image, metadata, .. } = source;
    let channels = ["grey", "grey with alpha", "RGB", "RGB with alpha"][image.channels() - 1];
    let exif = metadata.exif_entries();
    let held = [
        (!exif.is_empty(), "EXIF"),
        (metadata.xmp().is_some(), "XMP"),
        (metadata.has_iptc(), "IPTC"),
        (metadata.has_gps(), "GPS"),
    ];
    let held: Vec<&str> = held.into_iter().filter_map(|(is_held, name)| is_held.then_some(name)).collect();
    let mut rows = vec![
        ("Format", source.format.to_owned()),
        ("Size", image.size().to_string()),
        ("Channels", format!("{} ({channels})", image.channels())),
        ("Depth", format!("{}{}", image.sample(), if image.holds_counts { " (counts)" } else { "" })),
        (
            "Profile",
            format!("{}{}", image.space.name(), if source.has_icc { "" } else { " (no ICC profile in the file)" }),
        ),
        ("Metadata", if held.is_empty() { "none".to_owned() } else { held.join(", ") }),
    ];
    rows.extend((source.pages > 1).then(|| ("Page", format!("{} of {}", source.page + 1, source.pages))));
    rows.extend(metadata.density.map(|density| ("Density", density.to_string())));
    rows.extend(exif.iter().map(|(name, value)| (name.as_str(), value.clone())));
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    // A file's text must not steer the terminal.
    let lines = rows.iter().map(|(name, value)| format!("{name:width$}  {}", value.replace(char::is_control, " ")));
    lines.collect::<Vec<_>>().join("\n")
}
