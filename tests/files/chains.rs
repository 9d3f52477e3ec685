//! Chain files, and steps as they are typed.

use std::path::{Path, PathBuf};

use anyhow::Result;
use halation::chain::{Chain, Step};
use halation::filters::{self, Kind, Value};

use crate::support::{Folder, assert_says, chain, failure};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![
        version_1_still_loads,
        every_value_of_every_filter_survives_saving,
        defaults_are_written_out,
        loads_however_it_was_saved,
        mistakes_name_their_line,
        a_moved_folder_keeps_its_files,
        distant_files_keep_their_absolute_paths,
        commas_start_a_parameter_only_before_a_name,
        mistyped_steps_name_their_cause,
    ]
}

const VERSION_1: &str = include_str!("fixtures/version-1.toml");

fn version_1_still_loads() -> Result<()> {
    let mut expected = chain(&[
        "exposure:ev=0.5",
        "curves:rgb=0 0 0.25 0.2 1 1",
        "gaussian:sigma=2,border=mirror",
        "lut3d:file=looks/warm, soft.cube,interpolation=trilinear",
    ]);
    expected.steps[2].enabled = false;
    assert_eq!(Chain::from_toml(VERSION_1)?, expected);
    Ok(())
}

fn any_value(kind: Kind, random: &mut fastrand::Rng) -> Value {
    let mut number = || (random.f64() - 0.5) * 10f64.powi(random.i32(-30..30));
    match kind {
        Kind::Number(range) => {
            let value = random.choice([range.min, range.max, range.min + (range.max - range.min) / 3.0]).unwrap();
            Value::Number(if range.whole { value.round() } else { value })
        }
        Kind::Flag { default } => Value::Flag(!default),
        Kind::Choice(options) => Value::Choice(random.choice(options).unwrap()),
        Kind::List { .. } | Kind::Curve => Value::List((0..6).map(|_| number()).collect()),
        Kind::Grid => Value::Grid(vec![vec![number()], vec![number()]]),
        Kind::Formula { .. } => Value::Formula(" min(r,g==b)\n\t× 2 ".into()),
        Kind::Colors => Value::Colors(vec![[0, 1, 0], [random.u8(..), 0, 255]]),
        Kind::File { .. } => Value::File(" Źdźbło \"写真\"'''\n#[[step]]\t.cube".into()),
    }
}

fn every_value_of_every_filter_survives_saving() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    assert!(!filters::ALL.is_empty());
    for filter in filters::ALL.iter().cycle().take(20 * filters::ALL.len()) {
        let mut step = Step { enabled: random.bool(), ..Step::new(filter) };
        for param in filter.params {
            step.settings.set(param.name, Some(any_value(param.kind, &mut random)))?;
        }
        let saved = Chain { steps: vec![step, Step::new(filter)] };
        saved.to_toml().parse::<toml::Table>()?;
        assert_eq!(Chain::from_toml(&saved.to_toml())?, saved);
    }
    Ok(())
}

fn defaults_are_written_out() -> Result<()> {
    for filter in filters::ALL {
        let text = Chain { steps: vec![Step::new(filter)] }.to_toml();
        for param in filter.params {
            assert_eq!(text.contains(&format!("\n{} = ", param.name)), param.default_value().is_some(), "{text}");
        }
    }
    Ok(())
}

fn loads_however_it_was_saved() -> Result<()> {
    let folder = Folder::new();
    let clean = Chain::load(&folder.write("look.toml", VERSION_1))?;
    let texts = [
        format!("\u{feff}{VERSION_1}"),
        VERSION_1.replace('\n', "\r\n"),
        VERSION_1.replace('\n', "\t # note\n  ").replace(" = ", "="),
        VERSION_1
            .replace("step", "Step")
            .replace("filter", "FILTER")
            .replace("sigma", "Sigma")
            .replace("gaussian", "Gaussian"),
        VERSION_1.replace("mirror", "MIRROR").replace("version", "Version").replace("enabled = true\n", ""),
        VERSION_1.replace("0.5", "\"0.5\"").replace("= 2\n", "= +2.0e0\n").replace("false", "\"False\""),
        VERSION_1.replace("[0, 0, 0.25, 0.2, 1, 1]", "\"0 0  0.25 0.2  1 1\""),
    ];
    let utf16 = format!("\u{feff}{VERSION_1}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(Chain::load(&folder.write("look.toml", &bytes))?, clean, "{}", String::from_utf8_lossy(&bytes));
    }
    Ok(())
}

fn mistakes_name_their_line() -> Result<()> {
    let cases: [(&str, &str, &[&str]); 11] = [
        ("version = 1", "version = 2\nlayers = 3", &["line 1", "newer"]),
        ("version = 1", "", &["line 1", "version"]),
        ("\"curves\"", "\"curvs\"", &["line 9", "curvs"]),
        ("filter = \"curves\"", "", &["line 8", "filter"]),
        ("sigma = 2", "sigma = 9000", &["line 16", "sigma", "9000"]),
        ("sigma = 2", "sgima = 2", &["line 16", "sgima", "sigma"]),
        ("sigma = 2", "sigma = 2\nSigma = 3", &["line 17", "sigma"]),
        ("ev = 0.5", "ev = 0,5", &["line 6"]),
        ("ev = 0.5", "ev = nan", &["line 6", "ev"]),
        ("\"mirror\"", "\"mirror", &["line 17"]),
        ("[[step]]\nfilter = \"lut3d\"", "[[steps]]\nfilter = \"lut3d\"", &["line 19", "steps"]),
    ];
    let folder = Folder::new();
    for (right, wrong, words) in cases {
        let message = failure(Chain::load(&folder.write("look.toml", VERSION_1.replace(right, wrong))));
        assert_says(&message, words);
        assert_says(&message, &["look.toml"]);
    }
    Ok(())
}

fn naming(files: &[PathBuf]) -> Chain {
    let step = |file: &PathBuf| chain(&["lut3d:file=x"]).with_files(|_| file.clone()).steps.remove(0);
    Chain { steps: files.iter().map(step).collect() }
}

fn a_moved_folder_keeps_its_files() -> Result<()> {
    let folder = Folder::new();
    let names = [
        Path::new("presets/a.cube"),
        Path::new("luts/b.cube"),
        &Path::new("presets").join(crate::support::not_unicode("cube")),
    ];
    let inside = |root: &str| names.map(|name| folder.path(root).join(name));
    naming(&inside("shoot")).save(&folder.path("shoot/presets/look.toml"))?;
    std::fs::rename(folder.path("shoot"), folder.path("moved"))?;
    assert_eq!(Chain::load(&folder.path("moved/presets/look.toml"))?, naming(&inside("moved")));
    Ok(())
}

fn distant_files_keep_their_absolute_paths() -> Result<()> {
    let folder = Folder::new();
    let saved = naming(&[folder.path("library/a.cube")]);
    saved.save(&folder.path("config/halation/presets/look.toml"))?;
    std::fs::rename(folder.path("config/halation/presets/look.toml"), folder.path("look.toml"))?;
    assert_eq!(Chain::load(&folder.path("look.toml"))?, saved);
    Ok(())
}

fn commas_start_a_parameter_only_before_a_name() -> Result<()> {
    let step = Step::parse("LUT3D: File=C:/a,b, c d.cube, interpolation = trilinear")?;
    assert_eq!(step.settings.get("file"), Some(&Value::File("C:/a,b, c d.cube".into())));
    assert_eq!(step.settings.get("interpolation"), Some(&Value::Choice("trilinear")));
    assert_eq!(Step::parse("gaussian:")?, Step::new(filters::find("gaussian")?));
    Ok(())
}

fn mistyped_steps_name_their_cause() -> Result<()> {
    let cases = [
        ("blurr", "blurr"),
        ("gaussian:2", "NAME=VALUE"),
        ("gaussian:sigma=1,5", "decimal point"),
        ("gaussian:sigma=1,sigma=2", "twice"),
        ("gaussian:radius=1", "sigma"),
        ("gaussian:sigma=-1", "from"),
    ];
    cases.into_iter().for_each(|(spec, cause)| assert_says(&failure(Step::parse(spec)), &[cause]));
    Ok(())
}
