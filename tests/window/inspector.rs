//! A microscopist's work, step by step, and the inspector's other views.

use std::process::Command;

use eframe::egui::{Key, Pos2, Vec2, vec2};
use egui_kittest::kittest::{NodeT, Queryable};
use halation::chain::{Chain, Step};
use halation::pixels::{Image, Sample, Size};

use crate::editor::{Editor, FLAT, INVERTED, Sandbox, read};
use crate::specimen::{self, BEAD_BOX, Specimen};

crate::trials![
    counts_are_visible_at_once_and_read_raw,
    the_display_changes_neither_data_nor_export,
    flattening_keeps_negatives_and_names_a_wrong_size,
    a_click_shows_a_step,
    a_box_and_a_line_measure_in_micrometres,
    a_drawn_template_finds_every_bead,
    a_loaded_template_searches_a_folder,
    measures_and_the_difference_follow_a_slider,
    a_sweep_adopts_the_clicked_value,
    opacity_and_masks_are_swept_too,
    a_float_export_is_what_apply_gives,
    steps_and_versions_are_references_in_every_view,
    a_photograph_is_left_alone,
    one_click_brings_counts_to_the_scale_of_filters,
    ratios_are_not_ranked_against_counts,
];

/// It fits the canvas at 100%.
const SIDE: usize = 512;
const FLATTEN: &[&str] = &["combine:file=dark.tif", "combine:op=divide,file=flat.tif"];
const CLEAN: &[&str] = &["combine:file=dark.tif", "combine:op=divide,file=flat.tif", "median", "gaussian:sigma=1"];

/// The specimen, with these steps in its sidecar.
fn bench(steps: &[&str]) -> (Editor, Specimen) {
    let sandbox = Sandbox::new();
    let specimen = Specimen::new(&sandbox, SIDE);
    if !steps.is_empty() {
        let chain = Chain { steps: steps.iter().map(|step| Step::parse(step).unwrap()).collect() };
        chain.with_files(|name| sandbox.path(name)).save(&sandbox.path("slide/cells.tif.halation.toml")).unwrap();
    }
    (Editor::open(&sandbox, &[sandbox.path("slide/cells.tif")]), specimen)
}

fn open_tab(editor: &mut Editor, tab: &str) {
    editor.key(Key::I);
    editor.click(tab);
}

/// Where a pixel's top left corner is in the window.
fn corner(editor: &Editor, x: usize, y: usize) -> Pos2 {
    (editor.rect("Image").center() - Vec2::splat(SIDE as f32 / 2.0)).round() + vec2(x as f32, y as f32)
}

fn middle(editor: &Editor, x: usize, y: usize) -> Pos2 {
    corner(editor, x, y) + Vec2::splat(0.5)
}

fn shown(editor: &Editor, x: usize, y: usize) -> [u8; 4] {
    *editor.texels_at(middle(editor, x, y)).last().unwrap()
}

/// What follows `start` in the one label that has it.
fn said(editor: &Editor, start: &str) -> String {
    let node = editor.get_by_label_contains(start).accesskit_node();
    node.label().or(node.value()).unwrap().split_once(start).unwrap().1.trim().to_owned()
}

fn figure(editor: &Editor, name: &str) -> f64 {
    said(editor, &format!("{name}:")).split(' ').next().unwrap().parse().unwrap()
}

fn value_at(editor: &mut Editor, x: usize, y: usize) -> f64 {
    editor.hover_at(middle(editor, x, y));
    editor.settle();
    assert!(editor.shows(&format!("x {x}, y {y} (")));
    figure(editor, "µm)")
}

fn export_float(editor: &mut Editor, name: &str) -> halation::io::Source {
    editor.ctrl(Key::E);
    assert!(editor.shows("this depth clips them"));
    editor.choose("Depth", "32-bit float");
    assert!(!editor.shows("this depth clips them"));
    editor.fill("File", editor.sandbox.path(name));
    halation::io::open(&editor.sandbox.path(name)).unwrap()
}

fn samples(image: &Image) -> Vec<f32> {
    image.to_interleaved()
}

fn counts_are_visible_at_once_and_read_raw() {
    let (mut editor, specimen) = bench(&[]);
    let [x, y] = specimen.beads[4];
    assert!(shown(&editor, x + 11, y)[0] > 150 && shown(&editor, 3, 3)[0] < 90);
    assert_eq!(value_at(&mut editor, x, y), f64::from(specimen.count(x, y)));
    assert_eq!(value_at(&mut editor, 104, 7), f64::from(specimen.count(104, 7)));
    assert!(editor.shows("(10.45, 0.75 µm)"));

    let is_written = |editor: &Editor| editor.paints_text(&specimen.count(SIDE / 2, SIDE / 2).to_string());
    editor.remove_cursor();
    (0..4).for_each(|_| editor.key(Key::Plus));
    assert!(!is_written(&editor));
    editor.key(Key::Plus);
    assert!(is_written(&editor), "values are written in the pixels at 3200%");
}

fn the_display_changes_neither_data_nor_export() {
    let (mut editor, specimen) = bench(&[]);
    open_tab(&mut editor, "Display");
    editor.fill("Black value", "200");
    editor.fill("White value", "1220");
    assert!(editor.shows("Shown from 200 to 1220"));
    let (count, level) = (specimen.count(40, 9), shown(&editor, 40, 9)[0]);
    assert!((f64::from(level) - f64::from(count - 200) / 4.0).abs() <= 0.5, "{count} is shown as {level}");
    editor.choose("Colour map", "Viridis");
    assert_eq!(shown(&editor, 40, 9)[..3], colorous::VIRIDIS.eval_rational(level.into(), 256).into_array());

    assert_eq!(value_at(&mut editor, 40, 9), f64::from(count));
    editor.ctrl(Key::E);
    editor.key(Key::Enter);
    let [source, exported] =
        ["cells", "exported/cells-edited"].map(|name| read(editor.sandbox.path(format!("slide/{name}.tif"))));
    assert!(source.to_interleaved::<u16>() == exported.to_interleaved::<u16>() && editor.chain().steps.is_empty());
}

fn flattening_keeps_negatives_and_names_a_wrong_size() {
    let (mut editor, specimen) = bench(&[]);
    let small =
        specimen::save(&editor.sandbox, "small.tif", Image::from_interleaved(Size::new(2, 1), 1, &[0_u16; 2]).unwrap());
    editor.add_filter("combine");
    editor.fill("Choose File", small);
    assert!(editor.shows("small.tif is 2x1, but the image is 512x512"));
    editor.fill("Choose File", editor.sandbox.path("dark.tif"));
    editor.add_filter("combine");
    editor.fill("Choose File", editor.sandbox.path("flat.tif"));
    editor.choose("Operation", "Divide");

    let x = (0..SIDE).find(|&x| specimen.flattened(x, 5) < -0.02).unwrap();
    assert!((value_at(&mut editor, x, 5) - specimen.flattened(x, 5)).abs() < 1e-6);
    open_tab(&mut editor, "Display");
    editor.choose("Read values", "In counts");
    assert!((value_at(&mut editor, x, 5) - 65535.0 * specimen.flattened(x, 5)).abs() < 0.051);
}

fn a_click_shows_a_step() {
    let (mut editor, specimen) = bench(&["median", "gaussian", "morphology:op=open"]);
    let chain = editor.chain().clone();
    let result = value_at(&mut editor, 60, 70);
    editor.key(Key::I);
    let mut seen = Vec::new();
    for (number, name) in (1..).zip(["Median", "Gaussian blur", "Morphology"]) {
        editor.click(&format!("Step {number}: {name}"));
        assert!(editor.shows(&format!("Output of step {number}")) && editor.shows(&format!("{name} took")));
        seen.push((value_at(&mut editor, 60, 70), said(&editor, "Histogram from")));
    }
    let radius: usize = chain.steps[0].settings.get("radius").unwrap().to_string().parse().unwrap();
    let around = |centre: usize| centre - radius..=centre + radius;
    let mut window: Vec<u16> =
        around(70).flat_map(|y| around(60).map(move |x| (x, y))).map(|(x, y)| specimen.count(x, y)).collect();
    window.sort_unstable();
    assert_eq!([seen[0].0, seen[2].0], [window[window.len() / 2].into(), result]);
    assert!(seen[0].0 != seen[1].0 && seen[0].1 != seen[1].1, "{seen:?}");

    editor.click("Step 1: Median");
    editor.click("Step 1: Median");
    assert_eq!((value_at(&mut editor, 60, 70), editor.chain()), (result, &chain));
}

fn a_box_and_a_line_measure_in_micrometres() {
    let (mut editor, specimen) = bench(&[]);
    open_tab(&mut editor, "Measure");
    editor.drag(corner(&editor, 100, 50), corner(&editor, 160, 90));
    assert_eq!([said(&editor, "Pixels:"), said(&editor, "Size:")], ["60 × 40 at 100, 50", "6 × 4 µm"]);
    let counts: Vec<f64> = (0..2400).map(|index| specimen.count(100 + index % 60, 50 + index / 60).into()).collect();
    let mean = counts.iter().sum::<f64>() / 2400.0;
    let deviation = (counts.iter().map(|count| (count - mean).powi(2)).sum::<f64>() / 2399.0).sqrt();
    let [least, most] = [f64::min, f64::max].map(|pick| counts.iter().copied().fold(f64::NAN, pick));
    for (name, expected) in [("Mean", mean), ("Deviation", deviation), ("Minimum", least), ("Maximum", most)] {
        assert!((figure(&editor, name) / expected - 1.0).abs() < 1e-5, "{name}");
    }
    editor.drag(corner(&editor, 160, 90), corner(&editor, 200, 70));
    assert_eq!(said(&editor, "Pixels:"), "100 × 20 at 100, 50");

    editor.click("Line");
    editor.drag(middle(&editor, 30, 300), middle(&editor, 280, 300));
    let row = || (30..=280).map(|x| specimen.count(x, 300));
    assert_eq!(
        said(&editor, "Profile:"),
        format!("25 µm long, from {} to {}", row().min().unwrap(), row().max().unwrap())
    );
}

fn draw_template(editor: &mut Editor, specimen: &Specimen) {
    let ([x, y], half) = (specimen.beads[0], BEAD_BOX / 2);
    open_tab(editor, "Find");
    editor.drag(corner(editor, x - half, y - half), corner(editor, x + half, y + half));
}

fn a_drawn_template_finds_every_bead() {
    let (mut editor, specimen) = bench(FLATTEN);
    draw_template(&mut editor, &specimen);
    let ([x, y], half) = (specimen.beads[0], BEAD_BOX / 2);
    assert!(editor.shows(&format!("{} matches", specimen.beads.len())));
    assert!(editor.shows(&format!("Match 1 at {}, {}", x - half, y - half)));
    editor.fill("Threshold value", "0.985");
    assert!(editor.shows("Match 1 at") && !editor.shows("Match 2 at"));
    editor.add_filter("gaussian");
    assert!(editor.shows("Match 2 at"), "with less noise, the others match too");
    editor.fill("Threshold value", "0.7");

    editor.click("Show the score map");
    assert_eq!(shown(&editor, x, y)[..3], colorous::INFERNO.eval_continuous(1.0).into_array());
    editor.click("Save the matches");
    editor.enter(editor.sandbox.path("beads"));
    specimen.assert_found_in(&std::fs::read_to_string(editor.sandbox.path("beads.csv")).unwrap(), 1);
}

fn a_loaded_template_searches_a_folder() {
    let (mut editor, specimen) = bench(CLEAN);
    let sandbox = editor.sandbox.clone();
    draw_template(&mut editor, &specimen);
    editor.fill("Save the template…", sandbox.path("slide/bead.tif"));
    std::fs::copy(sandbox.path("slide/cells.tif"), sandbox.path("slide/=2+2.tif")).unwrap();
    std::fs::write(sandbox.path("slide/empty.tif"), "").unwrap();

    let mut editor = editor.restart("slide/cells.tif");
    open_tab(&mut editor, "Find");
    editor.fill("Load a template…", sandbox.path("missing.tif"));
    assert!(editor.shows("Cannot read"));
    editor.fill("Load a template…", sandbox.path("slide/bead.tif"));
    editor.fill("Search a folder", sandbox.path("slide"));
    editor.enter(sandbox.path("all.csv"));
    assert!(editor.shows("1 file could not be searched") && editor.shows("empty.tif"));
    specimen.assert_found_in(&std::fs::read_to_string(sandbox.path("all.csv")).unwrap(), 2);
}

fn compare_with(editor: &mut Editor, name: &str) {
    editor.command("Compare with a file");
    editor.enter(editor.sandbox.path(name));
}

fn measures_and_the_difference_follow_a_slider() {
    let (mut editor, specimen) = bench(FLATTEN);
    compare_with(&mut editor, "good.tif");
    let good = read(editor.sandbox.path("good.tif"));
    let error = |x, y| specimen.flattened(x, y) - f64::from(good.value(0, x, y));
    let mean_square = (0..SIDE * SIDE).map(|i| error(i % SIDE, i / SIDE).powi(2)).sum::<f64>() / (SIDE * SIDE) as f64;
    assert!((figure(&editor, "PSNR") + 10.0 * mean_square.log10()).abs() < 0.0051);

    editor.choose("Show", "Difference");
    editor.fill("Gain value", "4");
    let white: f64 = said(&editor, "Shown from 0 to").parse().unwrap();
    for x in 0..20 {
        let expected = (255.0 * error(x, 9).abs() / white).min(255.0);
        assert!(
            (f64::from(shown(&editor, x, 9)[0]) - expected).abs() <= 0.5 + 5e-4 * expected,
            "the legend has four digits"
        );
    }

    editor.add_filter("gaussian");
    let (track, mut seen) = (editor.rect("Sigma"), Vec::new());
    editor.press_at(track.left_center() + vec2(20.0, 0.0));
    for points in [25.0, 100.0, 200.0] {
        editor.hover_at(track.left_center() + vec2(points, 0.0));
        editor.settle();
        let row: u32 = (0..SIDE).map(|x| u32::from(shown(&editor, x, 9)[0])).sum();
        seen.push((figure(&editor, "PSNR"), figure(&editor, "SSIM"), row));
    }
    let [sharp, best, blurred] = seen[..] else { unreachable!() };
    assert!(best.0 > sharp.0.max(blurred.0) && best.1 > sharp.1.max(blurred.1) && best.2 < sharp.2, "{seen:?}");
}

fn sweep(editor: &mut Editor, slider: &str) {
    editor.control(slider).scroll_to_me();
    editor.settle();
    editor.control(slider).click_secondary();
    editor.settle();
    editor.click("Sweep…");
}

fn opacity_and_masks_are_swept_too() {
    let mut editor = Editor::with_filters(&["invert"]);
    editor.click("Blend and mask Invert");
    sweep(&mut editor, "Opacity");
    assert!(editor.shows("0 %: Closest · Identical") && editor.shows("100 %, as now"));
    editor.click("Adopt 75 %");
    assert_eq!((editor.chain().steps[0].blend.opacity, editor.color()), (0.75, [161, 141, 121]));

    editor.click("Add a radial gradient");
    sweep(&mut editor, "Softness");
    editor.click("Adopt 0.25");
    sweep(&mut editor, "Feather");
    editor.click("Adopt 5 %");
    let mask = &editor.chain().steps[0].blend.mask;
    assert_eq!([mask.parts[0].settings.number("softness"), mask.feather], [0.25, 5.0]);
}

fn a_sweep_adopts_the_clicked_value() {
    let (mut editor, _) = bench(CLEAN);
    compare_with(&mut editor, "good.tif");
    sweep(&mut editor, "Sigma");
    editor.fill("Last value", "16");
    editor.fill("First value", "0.25");
    let node = editor.get_by_label_contains("Closest").accesskit_node();
    let verdict = node.label().or(node.value()).unwrap();
    let (value, _) = verdict.split_once(" px").unwrap();
    assert!(!["0.25", "16"].contains(&value), "{verdict}");
    let crops = ["Adopt 0.25 px", "Adopt 16 px"].map(|name| {
        let row =
            (0..100).map(|x| editor.texels_at(editor.rect(name).center() + vec2(x as f32, 0.0)).last().unwrap()[0]);
        row.collect::<Vec<_>>().windows(2).map(|pair| u32::from(pair[0].abs_diff(pair[1]))).sum::<u32>()
    });
    assert!(crops[0] > 2 * crops[1], "the first crop is the rougher: {crops:?}");

    editor.click(&format!("Adopt {value} px"));
    assert_eq!(editor.value("sigma"), value);
    assert!(verdict.contains(&said(&editor, "PSNR:")), "{verdict}");
    editor.ctrl(Key::Z);
    assert_eq!(editor.value("sigma"), "1");
}

fn a_float_export_is_what_apply_gives() {
    let (mut editor, specimen) = bench(FLATTEN);
    let exported = export_float(&mut editor, "flat-fielded.tif");
    let pixel = exported.metadata.density.unwrap().pixel_size_micrometres();
    assert_eq!((exported.image.sample(), pixel), (Sample::F32, Some([0.1; 2])));
    for (index, value) in samples(&exported.image).into_iter().enumerate() {
        assert!((f64::from(value) - specimen.flattened(index % SIDE, index / SIDE)).abs() < 1e-6);
    }
    let mut apply = Command::new(crate::x11::binary());
    apply.args("apply slide/cells.tif -o applied.tif --depth 32 --device cpu".split(' '));
    assert!(
        apply
            .current_dir(editor.sandbox.path(""))
            .env("HALATION_HOME", editor.sandbox.home())
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(samples(&read(editor.sandbox.path("applied.tif"))) == samples(&exported.image));
}

fn steps_and_versions_are_references_in_every_view() {
    let mut editor = Editor::with_filters(&["invert"]);
    editor.key(Key::V);
    editor.enter("negative");
    editor.add_filter("invert");
    open_tab(&mut editor, "Compare");
    assert_eq!(said(&editor, "PSNR:"), "Identical");
    for reference in ["Step 1 (Invert)", "negative"] {
        editor.choose("Reference", reference);
        assert_eq!(figure(&editor, "Largest error"), 135.0);
    }
    editor.choose("Show", "Split");
    assert_eq!([-100.0, 100.0].map(|x| editor.color_at(vec2(x, 0.0))), [INVERTED, FLAT]);
    editor.choose("Show", "Difference");
    editor.fill("Gain value", "2");
    assert_eq!(editor.color(), [255, 110, 50]);
    editor.choose("Show", "Flicker");
    for color in [FLAT, INVERTED, FLAT] {
        editor.run_until(|editor| editor.color() == color);
    }

    editor.sandbox.image("small.png", [3, 2], |_, _| FLAT);
    compare_with(&mut editor, "small.png");
    assert!(editor.shows("small.png is 3x2, but the result is 600x400"));
}

fn a_photograph_is_left_alone() {
    let mut editor = Editor::with_filters(&["exposure"]);
    let (color, requests) = (editor.color(), editor.state().requests_sent());
    editor.hover_at(editor.rect("Image").center());
    editor.settle();
    assert!(!editor.shows("x 300") && !editor.shows("Shown from") && editor.state().requests_sent() == requests);

    editor.key(Key::I);
    let requests = editor.state().requests_sent();
    editor.hover_at(editor.rect("Image").center());
    editor.settle();
    assert!(editor.shows(&format!("R {}  G {}  B {}", color[0], color[1], color[2])));
    assert_eq!(editor.state().requests_sent(), requests, "reading a pixel draws nothing");
    editor.choose("Channel", "Blue");
    assert_eq!(editor.color(), [color[2]; 3]);
}

fn one_click_brings_counts_to_the_scale_of_filters() {
    const OFFER: &str = "Rescale to 0..1";
    let (mut editor, specimen) = bench(&["combine:file=dark.tif", "threshold:level=0.35"]);
    let [x, y] = specimen.beads[4];
    assert!(editor.shows("These counts fit 12 bits") && value_at(&mut editor, x + 11, y) == 0.0);
    editor.click(OFFER);
    assert_eq!(editor.filter_ids(), ["combine", "rescale", "threshold"]);
    assert_eq!([value_at(&mut editor, x + 11, y), value_at(&mut editor, 3, 3)], [1.0, 0.0]);
    assert!(!editor.shows("These counts"));
    assert!(!bench(FLATTEN).0.shows(OFFER) && !Editor::with_filters(&[]).shows(OFFER));

    let floats = Image::from_interleaved(Size::new(3, 1), 1, &[-400.0_f32, 0.0, 1200.0]).unwrap();
    let mut editor = Editor::open(&editor.sandbox, &[specimen::save(&editor.sandbox, "signed.tif", floats)]);
    editor.click(OFFER);
    assert_eq!([editor.value("from_min"), editor.value("from_max")], ["-400", "1200"]);
}

fn ratios_are_not_ranked_against_counts() {
    let (mut editor, _) = bench(&[FLATTEN, &["gaussian"]].concat());
    open_tab(&mut editor, "Compare");
    assert!(editor.shows("Since step 2, the values are on another scale"));
    sweep(&mut editor, "Sigma");
    assert!(!editor.shows("Closest"));
    editor.click("Compare with step 2");
    assert!(editor.shows("0.1 px: Closest") && !editor.shows("on another scale"));
}
