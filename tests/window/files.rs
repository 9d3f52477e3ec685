//! Opening images, and saving and loading chains.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use eframe::egui::{DroppedFile, Key};
use halation::chain::Chain;

use crate::editor::{Editor, FLAT, INVERTED, Sandbox, color_of};

crate::trials![
    the_welcome_screen_opens_the_sample,
    a_typed_path_and_a_drop_open_images,
    a_bad_file_leaves_the_image_and_its_edits,
    arrows_walk_a_folder_past_a_bad_file,
    sidecars_among_the_named_files_are_passed_over,
    a_chain_is_saved_and_loaded,
    a_chain_replaces_nothing_unasked,
    a_bad_chain_is_refused_with_its_cause,
    awkward_names_show_and_export,
    the_pages_of_a_stack_share_their_edits,
    a_monitor_profile_changes_the_view_and_is_remembered,
];

#[derive(Debug)]
struct Dropped(PathBuf);

impl DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

fn drop_file(editor: &mut Editor, path: PathBuf) {
    editor.input_mut().dropped_files.push(Arc::new(Dropped(path)));
    editor.settle();
}

fn the_welcome_screen_opens_the_sample() {
    let mut editor = Editor::open(&Sandbox::new(), &[]);
    editor.click("Open the sample");
    assert!(editor.shows("2400 × 1600") && editor.shows("Histogram"));
}

fn a_typed_path_and_a_drop_open_images() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::open(&sandbox, &[]);
    editor.ctrl(Key::O);
    editor.enter(sandbox.flat("typed.png", FLAT));
    assert_eq!(editor.color(), FLAT);
    drop_file(&mut editor, sandbox.flat("dropped.png", [9, 8, 7]));
    assert_eq!(editor.color(), [9, 8, 7]);
}

fn a_bad_file_leaves_the_image_and_its_edits() {
    let mut editor = Editor::with_filters(&["invert"]);
    let sandbox = editor.sandbox.clone();
    std::fs::write(sandbox.path("notes.jpg"), "not a picture").unwrap();
    std::fs::create_dir(sandbox.path("bare")).unwrap();
    for (name, cause) in [("absent.png", "No such file"), ("notes.jpg", "Cannot open"), ("bare", "no images")] {
        drop_file(&mut editor, sandbox.path(name));
        assert!(editor.shows(name) && editor.shows(cause), "{name}");
        assert_eq!((editor.filter_ids(), editor.color()), (vec!["invert"], INVERTED));
        editor.click("Dismiss");
    }
}

fn arrows_walk_a_folder_past_a_bad_file() {
    let sandbox = Sandbox::new();
    sandbox.flat("img2.png", FLAT);
    std::fs::write(sandbox.path("img3.png"), "").unwrap();
    sandbox.flat("IMG10.png", [10; 3]);
    let mut editor = Editor::open(&sandbox, &[sandbox.path("")]);
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 3, "opening creates no file");
    editor.add_filter("invert");
    editor.key(Key::ArrowRight);
    assert!(editor.shows("Cannot open"));
    editor.key(Key::ArrowRight);
    assert_eq!((editor.filter_ids(), editor.color()), (vec![], [10; 3]));

    editor.key(Key::ArrowLeft);
    editor.key(Key::ArrowLeft);
    assert_eq!(editor.color(), INVERTED);
    editor.ctrl(Key::Z);
    assert_eq!(editor.color(), FLAT, "the history was kept");
}

fn sidecars_among_the_named_files_are_passed_over() {
    let sandbox = Editor::with_filters(&["invert"]).sandbox;
    let editor = Editor::open(&sandbox, &["photo.png.halation.toml", "photo.png"].map(|name| sandbox.path(name)));
    assert_eq!(editor.color(), INVERTED);
}

fn a_chain_is_saved_and_loaded() {
    let mut editor = Editor::with_filters(&["exposure", "invert"]);
    editor.fill("EV value", "0.75");
    let (chain, path) = (editor.chain().clone(), editor.sandbox.path("look"));
    editor.ctrl(Key::S);
    editor.enter(&path);
    let path = path.with_extension(Chain::EXTENSION);
    assert_eq!(Chain::load(&path).unwrap(), chain);

    editor.command("Remove all filters");
    editor.command("Load chain");
    editor.enter(&path);
    assert_eq!(*editor.chain(), chain);
    editor.ctrl(Key::Z);
    assert_eq!(editor.color(), FLAT);
}

fn a_chain_replaces_nothing_unasked() {
    let mut editor = Editor::with_filters(&["invert"]);
    let (photo, taken) =
        (editor.sandbox.path("photo.png"), editor.sandbox.path("taken").with_extension(Chain::EXTENSION));
    std::fs::write(&taken, "mine").unwrap();
    editor.ctrl(Key::S);
    editor.enter(&taken);
    assert_eq!(std::fs::read(&taken).unwrap(), b"mine");
    editor.click("Replace");
    assert_eq!(Chain::load(&taken).unwrap(), *editor.chain());

    let original = std::fs::read(&photo).unwrap();
    editor.ctrl(Key::S);
    editor.enter(&photo);
    editor.click("Replace");
    assert_eq!(std::fs::read(&photo).unwrap(), original);
}

fn a_bad_chain_is_refused_with_its_cause() {
    let mut editor = Editor::with_filters(&["invert"]);
    let path = editor.sandbox.path("odd").with_extension(Chain::EXTENSION);
    std::fs::write(&path, editor.chain().to_toml().replace("invert", "sparkle")).unwrap();
    drop_file(&mut editor, path);
    assert!(editor.shows("no filter “sparkle”"));
    assert_eq!(editor.filter_ids(), ["invert"]);
}

fn awkward_names_show_and_export() {
    let mut names = vec![(PathBuf::from("Źdźbło 写真/ä b.v2.png"), "ä b.v2.png")];
    #[cfg(target_os = "linux")]
    names.push((
        <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"\xe9t\xe9/caf\xe9.png").into(),
        "café.png",
    ));
    for (name, shown) in names {
        let sandbox = Sandbox::new();
        let path = sandbox.flat(name, FLAT);
        let mut editor = Editor::open(&sandbox, std::slice::from_ref(&path));
        assert!(editor.shows(shown));
        editor.add_filter("invert");
        drop(editor);
        let mut editor = Editor::open(&sandbox, &[]);
        editor.click(&format!("Open {shown}"));
        editor.ctrl(Key::E);
        editor.click("Export");
        let mut exported = path.with_file_name("exported").join(path.file_stem().unwrap()).into_os_string();
        exported.push("-edited.png");
        assert_eq!(color_of(exported), INVERTED);
    }
}

fn the_pages_of_a_stack_share_their_edits() {
    let sandbox = Sandbox::new();
    let mut stack = tiff::encoder::TiffEncoder::new(std::fs::File::create(sandbox.path("stack.tif")).unwrap()).unwrap();
    for level in [10, 20, 30] {
        stack.write_image::<tiff::encoder::colortype::Gray8>(64, 64, &[level; 64 * 64]).unwrap();
    }
    let mut editor = Editor::open(&sandbox, &[sandbox.path("stack.tif")]);
    editor.add_filter("invert");
    editor.click("Next page");
    assert_eq!(editor.color(), [235; 3]);
    editor.fill("Page", "3");
    editor.key(Key::PageDown);
    assert_eq!(editor.color(), [225; 3]);
    editor.ctrl(Key::E);
    editor.key(Key::Enter);
    assert_eq!(color_of(sandbox.path("exported/stack-page3-edited.tif")), [225; 3]);
}

fn a_monitor_profile_changes_the_view_and_is_remembered() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::open(&sandbox, &[sandbox.flat("red.png", [255, 0, 0])]);
    editor.command("Choose monitor profile");
    editor.enter(sandbox.path("red.png"));
    assert!(editor.shows("the ICC profile is damaged"));

    std::fs::write(sandbox.path("wide.icc"), moxcms::ColorProfile::new_display_p3().encode().unwrap()).unwrap();
    editor.command("Choose monitor profile");
    editor.enter(sandbox.path("wide.icc"));
    let mut editor = editor.restart("red.png");
    // sRGB's red is (0.9175, 0.2003, 0.1386) in Display P3.
    assert_eq!(editor.color(), [234, 51, 35]);
    editor.command("Take the monitor as sRGB");
    assert_eq!(editor.color(), [255, 0, 0]);
}
