//! The export dialog and batches.

use std::path::Path;
use std::sync::Arc;

use eframe::egui::{Key, Modifiers, vec2};
use halation::engine::{DeviceChoice, Engine};
use halation::io::FileCache;
use halation::pixels::{Sample, Size};

use crate::editor::{Editor, FLAT, INVERTED, Sandbox, color_of, read};

crate::trials![
    each_format_is_written_as_its_name_says,
    the_source_is_never_written_over,
    replacing_a_file_takes_a_click,
    settings_are_remembered_after_a_restart,
    a_failed_export_says_why,
    the_preview_is_the_file_and_solves_for_a_size,
    a_batch_lists_runs_and_reports,
    a_batch_needs_no_open_image_and_takes_a_preset,
    a_batch_can_use_each_images_own_edits,
    a_cancelled_batch_resumes_with_its_own_settings,
    settings_stay_with_their_kind_of_source_and_dialog,
    a_batch_reports_clipped_data,
    warnings_and_errors_move_no_control,
    the_batch_dialog_keeps_its_place,
    a_tapped_list_opens_above_its_dialog,
];

fn export_as(editor: &mut Editor, path: &Path) {
    editor.ctrl(Key::E);
    editor.enter(path);
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().into_iter().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn open_batch_dialog(editor: &mut Editor) {
    editor.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::E);
}

fn each_format_is_written_as_its_name_says() {
    let mut editor = Editor::with_filters(&["invert"]);
    for name in ["out.png", "out.tif", "out.jpg", "out.webp"] {
        let path = editor.sandbox.path(name);
        export_as(&mut editor, &path);
        let written = image::guess_format(&std::fs::read(&path).unwrap()).unwrap();
        assert_eq!(written, image::ImageFormat::from_path(&path).unwrap());
    }
    assert_eq!(color_of(editor.sandbox.path("out.png")), INVERTED);
    assert_eq!(color_of(editor.sandbox.path("out.tif")), INVERTED);
}

fn the_source_is_never_written_over() {
    let mut editor = Editor::with_filters(&["invert"]);
    let (photo, twin) = (editor.sandbox.path("photo.png"), editor.sandbox.path("twin.png"));
    export_as(&mut editor, &photo);
    assert!(editor.shows("That is the original"));
    std::fs::hard_link(&photo, &twin).unwrap();
    editor.enter(&twin);
    editor.click("Replace");
    assert!(editor.shows("never written over"));
    assert_eq!(color_of(&photo), FLAT);
}

fn replacing_a_file_takes_a_click() {
    let mut editor = Editor::with_filters(&["invert"]);
    let taken = editor.sandbox.flat("taken.png", [1, 2, 3]);
    export_as(&mut editor, &taken);
    assert!(editor.shows("taken.png already exists"));
    assert_eq!(color_of(&taken), [1, 2, 3]);
    editor.click("Replace");
    assert_eq!(color_of(&taken), INVERTED);
}

fn warnings_and_errors_move_no_control() {
    let mut editor = Editor::with_filters(&["rescale"]);
    editor.fill("To max value", "9");
    editor.sandbox.flat("taken.jpg", FLAT);
    let places = |editor: &Editor| ["File", "Format", "The result beside the file"].map(|name| editor.rect(name));
    editor.ctrl(Key::E);
    editor.choose("Format", "TIFF");
    editor.choose("Depth", "32-bit float");
    let (calm, foot) = (places(&editor), editor.rect("Cancel").y_range());
    assert!(!editor.shows("clips them"));

    editor.fill("File", editor.sandbox.path("taken.jpg"));
    assert!(editor.shows("clips them") && editor.shows("already exists"));
    assert_eq!((places(&editor), editor.rect("Cancel").y_range()), (calm, foot));
    editor.click("Limit the file size");
    editor.fill("Largest file size", "0.1");
    assert!(editor.shows("Even at quality 1"));
    assert_eq!((places(&editor), editor.rect("Cancel").y_range()), (calm, foot));
}

fn a_tapped_list_opens_above_its_dialog() {
    let mut editor = Editor::with_filters(&[]);
    for _ in 0..3 {
        open_batch_dialog(&mut editor);
        editor.tap("Images");
        editor.tap("A folder, with its subfolders");
        assert!(editor.shows("Input folder"));
        editor.key(Key::Escape);
    }
}

fn the_batch_dialog_keeps_its_place() {
    let mut editor = Editor::with_filters(&[]);
    editor.sandbox.flat("exported/earlier.png", FLAT);
    open_batch_dialog(&mut editor);
    let places = |editor: &Editor| ["Images", "Cancel"].map(|name| editor.rect(name).y_range());
    let first = places(&editor);
    editor.choose("Images", "A folder, with its subfolders");
    assert_eq!(places(&editor), first);
    editor.fill("Output folder", editor.sandbox.home());
    editor.choose("Format", "PNG");
    assert!(editor.shows("are passed over"));
    assert_eq!(places(&editor), first);
    editor.fill("Names", "{no such field}");
    assert_eq!(places(&editor), first);
}

fn settings_are_remembered_after_a_restart() {
    let mut editor = Editor::with_filters(&[]);
    let sandbox = editor.sandbox.clone();
    editor.ctrl(Key::E);
    editor.choose("Format", "TIFF");
    editor.choose("Depth", "16-bit");
    editor.click("Limit the long edge");
    editor.fill("Long edge", "150");
    editor.click("Export");
    drop(editor);

    let mut editor = Editor::open(&sandbox, &[sandbox.flat("next.png", FLAT)]);
    editor.ctrl(Key::E);
    editor.key(Key::Enter);
    for name in ["exported/photo-edited.tif", "exported/next-edited.tif"] {
        let written = read(sandbox.path(name));
        assert_eq!((written.size(), written.sample()), (Size::new(150, 100), Sample::U16));
    }
}

fn a_failed_export_says_why() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::open(&sandbox, &[sandbox.image("long.png", [70000, 2], |_, _| FLAT)]);
    export_as(&mut editor, &sandbox.path("long.jpg"));
    assert!(editor.shows("JPEG's limit"));
    assert_eq!(names_in(&sandbox.path("")), ["long.png"]);
}

fn the_preview_is_the_file_and_solves_for_a_size() {
    let sandbox = Sandbox::new();
    let texture = |x: u32, y: u32| [(x * y / 7) as u8, (x * 3 + y) as u8, ((x ^ y) * 5) as u8];
    let mut editor = Editor::open(&sandbox, &[sandbox.image("photo.png", [900, 700], texture)]);
    editor.ctrl(Key::E);
    assert!(editor.shows("900 × 700 · encoded without loss"));
    editor.choose("Format", "JPEG");
    editor.click("Limit the file size");
    editor.fill("Largest file size", "1");
    assert!(editor.shows("Even at quality 1"));
    editor.fill("Largest file size", "60");

    let sheet = editor.rect("The result beside the file");
    let row_from = |editor: &Editor, x: f32| -> Vec<[u8; 4]> {
        let texel = |step| *editor.texels_at(sheet.left_center() + vec2(x + step as f32 + 0.5, 0.5)).last().unwrap();
        (0..40).map(texel).collect()
    };
    let unmoved = row_from(&editor, 10.0);
    editor.drag(sheet.center(), sheet.center() + vec2(30.0, 0.0));
    assert_eq!(row_from(&editor, 40.0), unmoved);
    let shown = [0.0, sheet.width() / 2.0 + 2.0].map(|x| row_from(&editor, x));
    let words = format!("{:?}", editor.root());
    editor.click("Export");

    let path = sandbox.path("exported/photo-edited.jpg");
    let (bytes, images) = (path.metadata().unwrap().len(), [read(sandbox.path("photo.png")), read(&path)]);
    assert!((55_000..=60_000).contains(&bytes) && words.contains(&format!("{:.1} kB", bytes as f64 / 1e3)));
    let [left, same] = [0, 1].map(|side| {
        let texel = |x| [0, 1, 2].map(|channel| (255.0 * images[side].value(channel, x, 350)).round() as u8);
        (0..860).position(|left| (left..).zip(&shown[side]).all(|(x, shown)| texel(x) == shown[..3]))
    });
    assert!(left.is_some() && left == same && shown[0] != shown[1], "{left:?}, {same:?}");
    let engine = Engine::new(DeviceChoice::Cpu, Arc::new(FileCache::default())).unwrap();
    let ssim = engine.compare(&images[1], &images[0]).unwrap().whole.ssim.unwrap();
    assert!(words.contains(&format!("SSIM {ssim:.4}")));
}

fn a_batch_lists_runs_and_reports() {
    let mut editor = Editor::with_filters(&["invert"]);
    let sandbox = editor.sandbox.clone();
    ["tree/a.png", "tree/a.jpg", "tree/写真/b.png"].iter().for_each(|name| drop(sandbox.flat(name, FLAT)));
    std::fs::write(sandbox.path("tree/empty.png"), "").unwrap();
    open_batch_dialog(&mut editor);
    editor.choose("Images", "A folder, with its subfolders");
    editor.fill("Input folder", sandbox.path("tree"));
    editor.choose("Format", "PNG");
    editor.fill("Names", "{nom}");
    assert!(editor.shows("{nom}") && editor.shows("Export 0 images"));
    editor.fill("Names", "{name}-web");
    assert!(editor.shows("a.jpg → a-web-jpg.png") && editor.shows("Renamed to avoid a clash"));
    assert!(!sandbox.path("exported").exists(), "the dry run writes nothing");

    editor.click("Export 4 images");
    assert_eq!(names_in(&sandbox.path("exported")), ["a-web-jpg.png", "a-web.png", "写真"]);
    assert_eq!(color_of(sandbox.path("exported/写真/b-web.png")), INVERTED);
    editor.click("Batch: 3 written, 1 failed");
    assert!(editor.shows("empty.png → ") && editor.shows("is empty"));

    sandbox.flat("tree/empty.png", FLAT);
    editor.click("Try the failed again");
    assert!(editor.shows("Batch: 1 written, 3 skipped"));
}

fn a_batch_can_use_each_images_own_edits() {
    let sandbox = Sandbox::new();
    let [_, b] = ["a.png", "b.png"].map(|name| sandbox.flat(name, FLAT));
    std::fs::write(sandbox.path("a.png.halation.toml"), "version = 1\n[[step]]\nfilter = 'invert'").unwrap();
    let mut editor = Editor::open(&sandbox, &[b]);
    open_batch_dialog(&mut editor);
    editor.choose("Edits", "Each image's own");
    editor.click("Export 2 images");
    assert_eq!(["exported/a.png", "exported/b.png"].map(|name| color_of(sandbox.path(name))), [INVERTED, FLAT]);

    editor.key(Key::ArrowLeft);
    editor.key(Key::ArrowRight);
    open_batch_dialog(&mut editor);
    editor.fill("Output folder", sandbox.path("unasked"));
    editor.click("Export 2 images");
    assert_eq!(color_of(sandbox.path("unasked/a.png")), INVERTED, "edits that the editor knows of are kept by default");
}

/// One file is a pipe, which holds the batch up for as long as the test likes.
fn a_cancelled_batch_resumes_with_its_own_settings() {
    let sandbox = Sandbox::new();
    let paths = ["a.png", "held.png"].map(|name| sandbox.flat(name, FLAT));
    let held = std::fs::read(&paths[1]).unwrap();
    let mut editor = Editor::open(&sandbox, &paths);
    editor.add_filter("invert");
    open_batch_dialog(&mut editor);
    std::fs::remove_file(&paths[1]).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(&paths[1]).status().unwrap().success());
    editor.control("Export 2 images").click();
    editor.run_until(|editor| editor.shows("Batch: 1 of 2, about"));

    editor.control("Remove Invert").click();
    editor.run_until(|editor| editor.color() == FLAT);
    editor.control("Cancel the batch").click();
    editor.run_steps(3);
    std::fs::write(&paths[1], &held).unwrap();
    editor.settle();
    assert_eq!(names_in(&sandbox.path("exported")), ["a.png"]);

    std::fs::remove_file(&paths[1]).unwrap();
    std::fs::write(&paths[1], &held).unwrap();
    editor.click("Batch: 1 written, 1 cancelled");
    editor.click("Resume");
    assert!(editor.shows("Batch: 1 written, 1 skipped"));
    assert_eq!(color_of(sandbox.path("exported/held.png")), INVERTED);
}

fn a_batch_needs_no_open_image_and_takes_a_preset() {
    let mut editor = Editor::with_filters(&["invert"]);
    let sandbox = editor.sandbox.clone();
    editor.command("Save a preset");
    editor.enter("Negative");
    drop(editor);
    sandbox.flat("tree/a.png", FLAT);
    let mut editor = Editor::open(&sandbox, &[]);
    editor.click("Export many…");
    assert!(editor.shows("Choose a folder of images."));
    editor.fill("Input folder", sandbox.path("tree"));
    editor.fill("Output folder", sandbox.path("out"));
    editor.choose("Edits", "Preset: Negative");
    editor.click("Export 1 image");
    assert_eq!(color_of(sandbox.path("out/a.png")), INVERTED);
}

fn settings_stay_with_their_kind_of_source_and_dialog() {
    let sandbox = Sandbox::new();
    crate::specimen::Specimen::new(&sandbox, 128);
    let mut editor = Editor::open(&sandbox, &[sandbox.flat("shoot/a.png", FLAT)]);
    editor.ctrl(Key::E);
    editor.choose("Format", "JPEG");
    editor.click("Limit the long edge");
    editor.fill("Long edge", "50");
    editor.click("Export");
    open_batch_dialog(&mut editor);
    editor.click("Export 1 image");
    assert_eq!(names_in(&sandbox.path("shoot/exported")), ["a-edited.jpg", "a.png"]);

    let mut editor = editor.restart("slide/cells.tif");
    editor.ctrl(Key::E);
    editor.key(Key::Enter);
    let slide = read(sandbox.path("slide/exported/cells-edited.tif"));
    assert_eq!((slide.size(), slide.sample()), (Size::new(128, 128), Sample::U16));
}

fn a_batch_reports_clipped_data() {
    let sandbox = Sandbox::new();
    crate::specimen::Specimen::new(&sandbox, 128);
    let mut editor = Editor::open(&sandbox, &[sandbox.path("slide/cells.tif")]);
    editor.add_filter("combine");
    editor.fill("Choose File", sandbox.path("flat.tif"));
    open_batch_dialog(&mut editor);
    editor.click("Export 1 image");
    assert!(editor.shows("has notes on 1 image"));
    editor.click("Batch: 1 written");
    assert!(editor.shows("this depth clips them"));
}
