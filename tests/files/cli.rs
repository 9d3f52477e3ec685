//! What the commands print, and how they exit.

use anyhow::Result;
use halation::filters;
use halation::pixels::{Sample, Size};
use serde_json::{Value, json};

use crate::support::*;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![
        info_describes_an_image,
        filters_lists_the_whole_registry,
        the_filter_reference_is_current,
        help_names_every_placeholder,
        wrong_usage_exits_with_2_and_writes_nothing,
        failed_work_exits_with_1_and_stops_nothing_else,
        nothing_is_replaced_unasked,
        depth_is_kept_where_the_format_allows,
        the_chain_file_runs_before_the_typed_steps,
        long_edge_shrinks_but_never_enlarges,
        max_bytes_takes_the_highest_quality_that_fits,
        a_missing_libheif_names_its_package,
        clipped_data_gets_a_note_and_a_photograph_none,
        counts_that_a_step_would_misread_get_advice_that_works,
        the_editor_says_when_there_is_no_display,
        a_parameter_without_effect_gets_a_note,
        an_aspect_is_typed_as_a_ratio,
        exports_of_the_editor_are_not_inputs,
        info_rounds_as_a_camera_does[Exiftool],
    ]
}

fn with_image(sample: Sample) -> Folder {
    let folder = Folder::new();
    folder.save("in.tif", &smooth(Size::new(30, 20), 3, sample));
    folder
}

fn help_names_every_placeholder() -> Result<()> {
    let help = Folder::new().run("apply --help", 0).stdout;
    assert!(["{name}", "{ext}", "{folder}", "{n}"].iter().all(|placeholder| help.contains(placeholder)), "{help}");
    Ok(())
}

fn info_describes_an_image() -> Result<()> {
    let folder = with_image(Sample::U16);
    let info: Value = serde_json::from_str(&folder.run("info in.tif --json", 0).stdout)?;
    assert_eq!(
        json!(["format", "width", "height", "channels", "depth"].map(|key| &info[key])),
        json!(["TIFF", 30, 20, 3, 16])
    );
    assert_says(&folder.run("info in.tif", 0).stdout, &["30x20", "16-bit", "sRGB"]);
    assert_says(&folder.run("info missing.tif", 1).stderr, &["missing.tif"]);
    Ok(())
}

fn filters_lists_the_whole_registry() -> Result<()> {
    let folder = Folder::new();
    let listed: Vec<Value> = serde_json::from_str(&folder.run("filters --json", 0).stdout)?;
    assert_eq!(listed.len(), filters::ALL.len());
    let text = folder.run("filters", 0).stdout;
    for (entry, filter) in listed.iter().zip(filters::ALL) {
        assert_eq!((&entry["id"], entry["params"].as_array().unwrap().len()), (&json!(filter.id), filter.params.len()));
        assert_says(&text, &[filter.id, filter.summary]);
    }
    Ok(())
}

fn the_filter_reference_is_current() -> Result<()> {
    let committed = std::fs::read_to_string(project().join("docs/filters.md"))?;
    let is_current = Folder::new().run("filters --markdown", 0).stdout.lines().eq(committed.lines());
    assert!(is_current, "run `cargo run -- filters --markdown > docs/filters.md`");
    Ok(())
}

fn wrong_usage_exits_with_2_and_writes_nothing() -> Result<()> {
    let folder = with_image(Sample::U8);
    let cases = [
        ("in.tif", "--output"),
        ("in.tif -o o.png -f blurr", "blurr"),
        ("in.tif -o o.png -f gaussian:sigma=9000", "9000"),
        ("in.tif -o o.jpg --quality 0", "quality"),
        ("in.tif -o o.jpg --depth 16", "8-bit"),
        ("in.tif -o o.jpg --lossless", "WebP"),
        ("in.tif -o o.png --max-bytes 9000", "lossless PNG"),
        ("in.tif -o o.webp --lossless --max-bytes 9k", "lossless WebP"),
        ("in.tif -o o.jpg --max-bytes 0", "not a size"),
        ("in.tif -o o.png -f combine:op=add", "file="),
        ("in.tif -o o.png -f lut3d", "file="),
        ("in.tif -o o.png -f formula:expr=min(v,q)", "column 7"),
        ("in.tif -o o.xyz", "o.xyz"),
        ("in.tif -o o.jpg --format png", "o.jpg"),
        ("in.tif -o out --format gif", "gif"),
        ("in.tif in.tif -o o.png", "folder"),
        ("in.tif -o o.png --name {n}", "folder"),
        ("in.tif -o o.png --overwrite --skip-existing", "--overwrite"),
    ];
    for (arguments, cause) in cases {
        assert_says(&folder.run(&format!("apply {arguments}"), 2).stderr, &[cause]);
    }
    assert_says(&folder.run("compre in.tif in.tif", 2).stderr, &["`compre`", "compare"]);
    assert_eq!(folder.list(""), ["in.tif"]);
    Ok(())
}

fn failed_work_exits_with_1_and_stops_nothing_else() -> Result<()> {
    let folder = with_image(Sample::U8);
    folder.write("empty.png", "");
    let said = folder.run("apply empty.png missing.png in.tif -o out", 1);
    assert_eq!(said.stdout.lines().collect::<Vec<_>>(), ["out/in.tif"]);
    assert_says(&said.stderr, &["empty.png", "missing.png", "1 written, 2 failed"]);
    assert_says(&folder.run("apply in.tif -o o.png --chain missing.toml", 1).stderr, &["missing.toml"]);
    Ok(())
}

fn nothing_is_replaced_unasked() -> Result<()> {
    let folder = with_image(Sample::U8);
    let output = folder.write("out.png", "earlier");
    assert_says(&folder.run("apply in.tif -o out.png", 1).stderr, &["already exists", "--overwrite"]);
    folder.run("apply in.tif -o out.png --skip-existing", 0);
    assert_eq!(std::fs::read_to_string(output)?, "earlier");
    folder.run("apply in.tif -o out.png --overwrite", 0);
    assert_eq!(values(&folder.open("out.png")), values(&folder.open("in.tif")));
    Ok(())
}

fn depth_is_kept_where_the_format_allows() -> Result<()> {
    use Sample::{F32, U8, U16};
    for (source, expected) in [(U8, [U8, U8, U8, F32]), (U16, [U8, U16, U16, F32]), (F32, [U8, U16, F32, F32])] {
        let folder = with_image(source);
        let written = ["out.jpg", "out.png", "out.tif", "out.exr"].map(|name| {
            folder.run(&format!("apply in.tif -o {name}"), 0);
            folder.open(name).sample()
        });
        assert_eq!(written, expected);
    }
    Ok(())
}

fn the_chain_file_runs_before_the_typed_steps() -> Result<()> {
    let folder = with_image(Sample::U8);
    chain(&["resize:width=12"]).save(&folder.path("small.toml"))?;
    folder.run("apply in.tif -o out.png -f resize:scale=0.5 --chain small.toml", 0);
    assert_eq!(folder.open("out.png").size(), Size::new(6, 4));
    Ok(())
}

fn long_edge_shrinks_but_never_enlarges() -> Result<()> {
    let folder = with_image(Sample::U8);
    for (rest, width) in [("15", 15), ("45", 30), ("45 -f resize:scale=2", 45), ("20 -f resize:scale=0.5", 15)] {
        folder.run(&format!("apply in.tif -o out.png --overwrite --long-edge {rest}"), 0);
        assert_eq!(folder.open("out.png").size().width, width, "{rest}");
    }
    Ok(())
}

fn max_bytes_takes_the_highest_quality_that_fits() -> Result<()> {
    let folder = Folder::new();
    folder.save("in.tif", &noise(Size::new(120, 90), 3, Sample::U8));
    let written = |name: &str, rest: String| {
        folder.run(&format!("apply in.tif -o {name} --overwrite {rest}"), 0);
        std::fs::read(folder.path(name)).unwrap()
    };
    for (name, quality) in [("o.jpg", 37), ("o.jpg", 91), ("o.jpg", 100), ("o.webp", 80)] {
        let exact = written(name, format!("--quality {quality}"));
        assert!(written(name, format!("--max-bytes {}", exact.len())) == exact, "{name} at {quality}");
        assert!(written(name, format!("--max-bytes {}", exact.len() - 1)).len() < exact.len());
        assert!(written(name, format!("--max-bytes 1.5MB --quality {quality}")) == exact);
    }
    assert_says(&folder.run("apply in.tif -o tiny.jpg --max-bytes 0.1kB", 1).stderr, &["quality 1", "100 bytes"]);
    assert_eq!(folder.list(""), ["in.tif", "o.jpg", "o.webp"]);
    Ok(())
}

fn a_missing_libheif_names_its_package() -> Result<()> {
    let folder = with_image(Sample::U8);
    folder.write("phone.heic", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic");
    for arguments in ["info phone.heic", "apply in.tif -o out.avif"] {
        let said =
            exits(folder.command().env("HALATION_LIBHEIF", folder.path("absent.so")).args(arguments.split(' ')), 1);
        assert_says(&said.stderr, &["libheif1"]);
    }
    Ok(())
}

fn the_editor_says_when_there_is_no_display() -> Result<()> {
    let folder = Folder::new();
    let mut command = folder.command();
    let said = exits(command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY"), 1).stderr;
    assert!(said.starts_with("error: there is no display.") && !said.contains(".rs"), "{said}");
    Ok(())
}

fn counts_that_a_step_would_misread_get_advice_that_works() -> Result<()> {
    let (folder, size) = (with_image(Sample::U16), Size::new(30, 20));
    let count = |x: usize| (4095 * x / 29) as f32;
    folder.save("twelve.tif", &image_from(size, 1, Sample::U16, |_, x, _| count(x) / 65535.0));
    folder.save("floats.tif", &image_from(size, 1, Sample::F32, |_, x, _| count(x)));
    let said = |line: &str| folder.run(&format!("apply {line} -o out.tif --overwrite"), 0).stderr;
    for (name, start) in
        [("twelve.tif", "fit 12 bits, but step 1 (invert) takes 65535"), ("floats.tif", "from 0 to 4095")]
    {
        let note = said(&format!("{name} -f invert"));
        assert_says(&note, &[start]);
        assert_eq!(said(&format!("{name} -f {} -f invert", note.split('`').nth(1).unwrap())), "");
        let inverted = folder.open("out.tif");
        assert!([(0, 1.0), (29, 0.0)].iter().all(|&(x, value)| (inverted.value(0, x, 0) - value).abs() < 1e-6));
    }
    assert_says(&said("twelve.tif -f median -f threshold"), &["step 2 (threshold)"]);
    assert_says(&said("twelve.tif -f gaussian:mask=luminance"), &["step 1 (gaussian)"]);
    for line in
        ["in.tif -f curves", "twelve.tif -f median -f gaussian", "twelve.tif -f threshold:method=otsu -f invert"]
    {
        assert_eq!(said(line), "", "{line}");
    }
    Ok(())
}

fn clipped_data_gets_a_note_and_a_photograph_none() -> Result<()> {
    let (folder, size) = (with_image(Sample::U16), Size::new(30, 20));
    for (name, count) in [("dim.tif", 1000.0), ("lit.tif", 4000.0)] {
        folder.save(name, &image_from(size, 1, Sample::U16, |_, _, _| count / 65535.0));
    }
    let cases = [
        ("lit.tif -f combine:file=dim.tif,op=divide", "from 4 to 4"),
        ("dim.tif -f combine:file=lit.tif", "from -0.04578 to"),
        ("dim.tif -f rescale:to_min=-1,to_max=0", "clips them"),
        ("in.tif -f combine:file=dim.tif,op=divide", "clips them"),
        ("lit.tif -f combine:file=dim.tif,op=divide --depth 32", ""),
        ("lit.tif -f combine:file=dim.tif", ""),
        ("lit.tif -f combine:file=lit.tif", ""),
        ("in.tif -f exposure:ev=4", ""),
        ("in.tif -f formula:expr=v-2", "clips them"),
        ("in.tif -f formula:expr=v/2", ""),
        ("in.tif -f convolve:kernel=1;-1", "clips them"),
        ("in.tif -f convolve:kernel=1;-1 --depth 32", ""),
        ("in.tif -f convolve:kernel=1;1,normalize=true", ""),
    ];
    for (line, note) in cases {
        let said = folder.run(&format!("apply {line} -o out.tif --overwrite"), 0).stderr;
        assert!(said.contains(note) && said.contains("clips") != note.is_empty(), "{line}: {said}");
    }
    let batch = folder.run("apply dim.tif lit.tif -o out -f combine:file=lit.tif", 0).stderr;
    assert!(batch.contains("note: dim.tif: the values") && !batch.contains("note: lit.tif"), "{batch}");
    Ok(())
}

fn a_parameter_without_effect_gets_a_note() -> Result<()> {
    let folder = with_image(Sample::U8);
    let said = |step: &str| folder.run(&format!("apply in.tif -o o.png --overwrite -f {step}"), 0).stderr;
    assert_says(&said("threshold:method=otsu,level=0.2"), &["`level` has no effect without `method=fixed`"]);
    assert_says(&said("resize:scale=2,long_edge=9"), &["`scale` has no effect beside `long_edge`"]);
    assert!(!said("threshold:level=0.2").contains("no effect"));
    for (filter, param) in filters::ALL.iter().flat_map(|filter| filter.params.iter().map(move |param| (filter, param)))
    {
        param.only_for.map(|(choice, option)| filter.param(choice)?.1.parse(option)).transpose()?;
    }
    Ok(())
}

fn an_aspect_is_typed_as_a_ratio() -> Result<()> {
    let folder = with_image(Sample::U8);
    folder.write("look.toml", "version = 1\n[[step]]\nfilter = 'crop'\naspect = '4 : 5'");
    for chain in ["-f crop:aspect=4:5", "-f crop:aspect=4/5,top=0", "-f crop:aspect=8x10", "--chain look.toml"] {
        folder.run(&format!("apply in.tif -o o.png --overwrite {chain}"), 0);
        assert_eq!(folder.open("o.png").size(), Size::new(16, 20), "{chain}");
    }
    for wrong in ["4:0", "-4:-5", "4:5:6", "4:"] {
        assert_says(&folder.run(&format!("apply in.tif -o no.png -f crop:aspect={wrong}"), 2).stderr, &["such as 4:5"]);
    }
    Ok(())
}

fn exports_of_the_editor_are_not_inputs() -> Result<()> {
    let folder = Folder::new();
    for name in ["shoot/a.png", "shoot/exported/a-edited.png"] {
        folder.save(name, &smooth(Size::new(8, 8), 3, Sample::U8));
    }
    folder.write("shoot/a.png.halation.toml", "version = 1");
    let said = folder.run("apply shoot -o web", 0);
    assert!(!said.stderr.contains("files passed over"), "a sidecar is no stray file");
    assert!(said.stdout.lines().count() == 1 && said.stderr.contains("exported"), "{}", said.stderr);
    assert_says(&folder.run("apply shoot/exported -o again", 0).stdout, &["a-edited.png"]);
    Ok(())
}

fn info_rounds_as_a_camera_does() -> Result<()> {
    let folder = Folder::new();
    let path = folder.save("a.jpg", &smooth(Size::new(8, 8), 3, Sample::U8));
    for (seconds, shown) in [("0.002509", " 1/399 s"), ("0.4", " 0.4 s"), ("0.25", " 1/4 s"), ("30", " 30 s")] {
        tag(&path, &[&format!("-ExposureTime={seconds}"), "-FocalLength=4.333333333"]);
        assert_says(&folder.run("info a.jpg", 0).stdout, &[shown, " 4.333 mm"]);
    }
    Ok(())
}
