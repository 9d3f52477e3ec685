//! Chain files, and steps as they are typed.

use std::path::{Path, PathBuf};

use anyhow::Result;
use halation::chain::{Chain, Edits, Step};
use halation::filters::{self, Kind, Mask, Strokes, Value};
use halation::pixels::{Sample, Size};

use crate::support::{Folder, assert_says, chain, failure, image_from};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![
        version_1_still_loads,
        version_2_still_loads_and_renders,
        only_blends_need_version_2,
        mistakes_in_masks_name_their_line,
        masks_have_limits,
        every_value_of_every_filter_survives_saving,
        defaults_are_written_out,
        loads_however_it_was_saved,
        mistakes_name_their_line,
        letters_that_only_look_right_are_named,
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

const VERSION_2: &str = include_str!("fixtures/version-2.toml");

fn version_2_still_loads_and_renders() -> Result<()> {
    assert_eq!(Edits::from_toml(VERSION_2)?.to_toml(), VERSION_2);
    let folder = Folder::new();
    folder.write("look.toml", VERSION_2);
    // Black, but for a bright column and a blue one.
    let value = |channel, x, _| match x {
        10 => 0.6,
        20 if channel == 2 => 1.0,
        _ => 0.0,
    };
    folder.save("in.png", &image_from(Size::new(100, 100), 3, Sample::U16, value));
    folder.run("apply in.png -o out.png --chain look.toml", 0);
    let result = folder.open("out.png");
    let places = [
        (50, 5, 0.5),
        (50, 50, 0.0),
        (25, 82, 0.5),
        (35, 75, 0.0),
        (70, 75, 0.25),
        (90, 75, 0.0),
        (10, 5, 0.6),
        (20, 5, 0.0),
    ];
    for (x, y, red) in places {
        assert!((result.value(0, x, y) - red).abs() < 1e-4, "{} at {x}, {y}", result.value(0, x, y));
    }
    Ok(())
}

fn only_blends_need_version_2() -> Result<()> {
    assert!(chain(&["invert:opacity=1,blend=normal"]).to_toml().starts_with("version = 1\n"));
    for filter in filters::ALL {
        assert!(
            ["opacity", "blend", "mask", "mask_invert", "mask_feather"].iter().all(|name| filter.param(name).is_err())
        );
        for blend in ["Opacity=0.25", "blend=Overlay", "mask=radial 10 20; intersect not color 00ff00,mask_feather=2"] {
            match Step::parse(&format!("{}:{blend}", filter.id)) {
                Ok(step) => {
                    let saved = Chain { steps: vec![step] };
                    assert!(saved.to_toml().starts_with("version = 2\n") && !saved.has_geometry());
                    assert_eq!(Chain::from_toml(&saved.to_toml())?, saved);
                }
                Err(error) => assert!(Step::new(filter).is_geometry() && error.to_string().contains("moves pixels")),
            }
        }
    }
    Ok(())
}

fn mistakes_in_masks_name_their_line() -> Result<()> {
    let cases: [(&str, &str, &[&str]); 10] = [
        ("opacity = 0.5", "opacity = 50", &["line 6", "from 0 to 1"]),
        ("\"screen\"", "\"scren\"", &["line 7", "multiply"]),
        ("\"invert\"", "\"crop\"", &["line 9", "moves pixels"]),
        ("feather = 0", "fether = 0", &["line 11", "feather"]),
        ("\"linear\"", "\"lineal\"", &["line 14", "radial"]),
        ("shape = \"linear\"", "", &["line 13", "shape"]),
        ("radius_y = 5", "radius_y = 0", &["line 27", "radius_y"]),
        ("\"brush\"", "\"radial\"", &["line 38", "only a brush"]),
        ("[55, 75, 95, 75]", "[55, 75, 95]", &["line 43", "pairs"]),
        ("points = [90, 75]", "", &["line 45", "points"]),
    ];
    for (right, wrong, words) in cases {
        assert_says(&failure(Chain::from_toml(&VERSION_2.replacen(right, wrong, 1))), words);
    }
    Ok(())
}

fn masks_have_limits() -> Result<()> {
    let (step, part, stroke) = (
        "version = 2\n[[step]]\nfilter = 'invert'\n",
        "[[step.mask.part]]\nshape = 'brush'\n",
        "[[step.mask.part.stroke]]\n",
    );
    let texts: [(usize, &dyn Fn(usize) -> String); 3] = [
        (Mask::MAX_PARTS, &|count| part.repeat(count)),
        (Strokes::MAX_STROKES, &|count| part.to_owned() + &format!("{stroke}points = [[1, 2]]\n").repeat(count)),
        (Strokes::MAX_POINTS, &|count| format!("{part}{stroke}points = [{}]", "1, 2, ".repeat(count))),
    ];
    for (most, text) in texts {
        Chain::from_toml(&format!("{step}{}", text(most)))?;
        assert_says(
            &failure(Chain::from_toml(&format!("{step}{}", text(most + 1)))),
            &["line", &format!("at most {most}")],
        );
    }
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
        ("version = 1", "version = 3\nlayers = 3", &["line 1", "newer"]),
        ("version = 1", "", &["line 1", "version"]),
        ("\"curves\"", "\"curvs\"", &["line 9", "curvs"]),
        ("filter = \"curves\"", "", &["line 8", "filter"]),
        ("sigma = 2", "sigma = 9000", &["line 16", "sigma", "9000"]),
        ("sigma = 2", "sgima = 2", &["line 16", "sgima", "sigma"]),
        ("sigma = 2", "sigma = 2\nSigma = 3", &["line 17", "sigma"]),
        ("ev = 0.5", "ev = 0,5", &["line 6", "decimal point"]),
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
        ("gaussian:mask=radial 1 2 3 4 5 0.5 7", "takes only"),
        ("gaussian:mask=brush", "chain file"),
        ("gaussian:mask=", "no shape"),
    ];
    cases.into_iter().for_each(|(spec, cause)| assert_says(&failure(Step::parse(spec)), &[cause]));
    Ok(())
}

fn letters_that_only_look_right_are_named() -> Result<()> {
    assert_says(&failure(Chain::from_toml("version =\u{a0}1")), &["line 1", "no-break space"]);
    assert_says(&failure(Chain::from_toml("version = 1\n[[step]]\nfilter = “invert”")), &["line 3", "curly quotes"]);
    assert_says(&failure(Chain::from_toml("```toml\nversion = 1\n```")), &["line 1", "Markdown fence"]);
    assert_says(&failure(Chain::from_toml(&VERSION_1.replace("looks/", r"C:\Users\"))), &["write / for"]);
    Ok(())
}
