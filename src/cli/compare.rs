//! `halation compare`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::engine::{Comparison, DeviceChoice, Measures};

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
    /// The page of both TIFF stacks to read
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), default_value_t = 1)]
    page: u32,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Compare {
    pub fn run(self, device: DeviceChoice) -> Result<ExitCode> {
        let (engine, [image, reference]) =
            super::engine_and_images(device, [(&self.image, self.page), (&self.reference, self.page)])?;
        let comparison = engine.compare(&image.image, &reference.image)?;
        super::print(if self.json { serde_json::to_string_pretty(&comparison)? } else { as_table(&comparison) })?;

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
