//! `halation compare`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, anyhow};

use super::usage;
use crate::engine::{Comparison, DeviceChoice, Measures};
use crate::export::{self, Format, Options};

#[derive(clap::Args)]
pub struct Compare {
    image: PathBuf,
    reference: PathBuf,
    /// Exit with 1 if the PSNR is below this many decibels
    #[arg(long, value_name = "DB", allow_negative_numbers = true)]
    min_psnr: Option<f64>,
    /// Exit with 1 if the SSIM is below this
    #[arg(long, value_name = "SSIM", allow_negative_numbers = true)]
    min_ssim: Option<f64>,
    /// Exit with 1 if any sample is further off than this, on the 0..1 scale
    #[arg(long, value_name = "ERROR")]
    max_abs: Option<f64>,
    /// Save abs(IMAGE - REFERENCE), as deep as the deeper of the two if the format allows
    #[arg(long, value_name = "FILE")]
    diff: Option<PathBuf>,
    /// Multiply the saved difference by this
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, requires = "diff")]
    gain: f64,
    /// Replace the difference's file if it exists
    #[arg(long, requires = "diff")]
    overwrite: bool,
    /// The page of both TIFF stacks to read
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), default_value_t = 1)]
    page: u32,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Compare {
    pub fn run(self, device: DeviceChoice) -> Result<ExitCode> {
        let diff = self.diff.as_deref().map(|path| self.diff_format(path).map(|format| (path, format))).transpose()?;
        let (engine, [image, reference]) =
            super::engine_and_images(device, [(&self.image, self.page), (&self.reference, self.page)])?;
        let comparison = engine.compare(&image.image, &reference.image)?;
        super::print(if self.json { serde_json::to_string_pretty(&comparison)? } else { as_table(&comparison) })?;

        if let Some((path, format)) = diff {
            let sample = format.depth_for(image.image.sample().max(reference.image.sample()));
            export::save_map(
                engine.difference(&image.image, &reference.image, self.gain, sample)?,
                path,
                self.overwrite,
            )?;
        }

        let Measures { psnr, ssim, max_abs, .. } = comparison.whole;
        let at_least: fn(&f64, &f64) -> bool = f64::ge;
        let gates = [
            ("psnr", psnr, self.min_psnr, at_least),
            ("ssim", ssim.unwrap_or(f64::NAN), self.min_ssim, at_least),
            ("max_abs", max_abs, self.max_abs, f64::le),
        ];
        let mut code = ExitCode::SUCCESS;
        for (name, value, limit, passes) in gates {
            if let Some(limit) = limit.filter(|limit| !passes(&value, limit)) {
                eprintln!("{name} is {value}, which misses the limit of {limit}");
                code = ExitCode::FAILURE;
            }
        }
        Ok(code)
    }

    fn diff_format(&self, path: &Path) -> Result<Format> {
        if !(self.gain > 0.0 && self.gain.is_finite()) {
            return Err(usage(anyhow!("--gain must be above 0")));
        }
        let format = Options::default().format_for(path).map_err(usage)?;
        super::check_destination(path, self.overwrite, &[&self.image, &self.reference]).map(|()| format)
    }
}

fn as_table(comparison: &Comparison) -> String {
    let mut columns = vec![("all", comparison.whole)];
    if comparison.channels.len() > 1 {
        columns.extend(["red", "green", "blue"].into_iter().zip(comparison.channels.iter().copied()));
    }
    let line = |name: &str, cell: &dyn Fn(&(&str, Measures)) -> String| {
        columns.iter().fold(format!("{name:9}"), |line, column| format!("{line}{:>13}", cell(column)))
    };
    let number = |value: Option<f64>| match value {
        None => "-".to_owned(),
        Some(value) if value == 0.0 || (1e-3..1e4).contains(&value.abs()) => format!("{value:.6}"),
        Some(value) => format!("{value:.4e}"),
    };
    let rows = comparison
        .whole
        .named()
        .into_iter()
        .enumerate()
        .map(|(row, (name, _))| line(name, &|(_, measures)| number(measures.named()[row].1)));
    std::iter::once(line("", &|(heading, _)| (*heading).to_owned())).chain(rows).collect::<Vec<_>>().join("\n")
}
