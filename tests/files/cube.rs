//! .cube files as people save them, and the cache of files that steps name.

use std::sync::Arc;

use anyhow::Result;
use halation::engine::{DeviceChoice, Engine};
use halation::filters::Files;
use halation::io::{FileCache, cube};
use halation::pixels::{Sample, Size};

use crate::support::{Folder, assert_says, chain, failure, image_from, largest_difference, noise, values};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![
        loads_however_it_was_saved,
        mistakes_name_their_line,
        domains_go_to_their_tables,
        hald_images_load,
        a_chain_of_colours_becomes_a_cube,
        any_other_chain_is_refused_by_its_step,
        the_cache_notices_changes,
        the_cache_is_bounded
    ]
}

pub const CLEAN: &str = "LUT_3D_SIZE 2\n-0.25 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n1 1 0.5\n";

fn loads_however_it_was_saved() -> Result<()> {
    let clean = cube::parse(CLEAN)?;
    let entries = &clean.cube.as_ref().unwrap().entries;
    assert_eq!(
        (entries[0], entries[1], entries[7]),
        ([-0.25, 0.0, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0], [1.0, 1.0, 0.5, 0.0])
    );
    let texts = [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(' ', "\t"),
        CLEAN.replace('\n', "  \n\n  "),
        CLEAN.replace('\n', " # note\n"),
        CLEAN.to_lowercase(),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace("-0.25", "-2.5E-01").replace("0.5", "+.5"),
        format!("# Made by hand\nTITLE \"Look #2\"\nDOMAIN_MIN 0 0 0\nDOMAIN_MAX 1.0 1.0 1.0\n{CLEAN}"),
    ];
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = [b"TITLE \"caf\xe9\"\n", CLEAN.as_bytes()].concat();
    let folder = Folder::new();
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16, latin1]) {
        assert_eq!(*FileCache::default().lut(&folder.write("LOOK.CUBE", &bytes))?, clean, "{bytes:?}");
    }
    Ok(())
}

fn mistakes_name_their_line() -> Result<()> {
    let cases: [(String, &[&str]); 10] = [
        (CLEAN.replace("1 1 0.5\n", ""), &["line 8", "7 rows", "8"]),
        (CLEAN.replace("1 1 0.5\n", "").replace('\n', "\r\n"), &["line 8"]),
        (format!("{CLEAN}1 1 1\n"), &["line 10", "more than"]),
        (CLEAN.replace("0 1 0", "0 1"), &["line 4", "found 2"]),
        (CLEAN.replace("0.5", "0,5"), &["line 9", "0,5", "decimal point"]),
        (CLEAN.replace("0 0 1", "nan 0 1"), &["line 6", "finite"]),
        (CLEAN.replace("SIZE 2", "SIZE 9999"), &["line 1", "256"]),
        (CLEAN.replace("LUT_3D_SIZE 2\n", ""), &["line 1", "LUT_3D_SIZE"]),
        (format!("DOMAIN_MAX 1 0 1\n{CLEAN}"), &["domain"]),
        (String::new(), &["LUT_3D_SIZE"]),
    ];
    cases.iter().for_each(|(text, words)| assert_says(&failure(cube::parse(text)), words));
    Ok(())
}

fn domains_go_to_their_tables() -> Result<()> {
    let cube = cube::parse(&format!("DOMAIN_MIN -1 0 0.5\nDOMAIN_MAX 2 3 4\n{CLEAN}"))?.cube.unwrap();
    assert_eq!((cube.domain_min, cube.domain_max), ([-1.0, 0.0, 0.5], [2.0, 3.0, 4.0]));

    let header = "LUT_1D_SIZE 2\nLUT_1D_INPUT_RANGE -1 3\nLUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0 4\n0 0 0\n4 4 4\n";
    let both = cube::parse(&CLEAN.replace("LUT_3D_SIZE 2\n", header))?;
    let (shaper, cube) = (both.shaper.unwrap(), both.cube.unwrap());
    assert_eq!((shaper.domain_min, shaper.domain_max, shaper.entries[1][0]), ([-1.0; 3], [3.0; 3], 4.0));
    assert_eq!((cube.domain_max, cube.entries[0][0]), ([4.0; 3], -0.25));
    Ok(())
}

fn hald_images_load() -> Result<()> {
    let folder = Folder::new();
    let identity =
        image_from(Size::new(8, 8), 3, Sample::U8, |channel, x, y| ((y * 8 + x) >> (2 * channel) & 3) as f32 / 3.0);
    let cube = FileCache::default().lut(&folder.save("hald.png", &identity))?.cube.clone().unwrap();
    assert_eq!((cube.size, cube.entries[3], cube.entries[48]), (4, [1.0, 0.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]));
    let photo = folder.save("photo.png", &noise(Size::new(9, 8), 3, Sample::U8));
    assert_says(&failure(FileCache::default().lut(&photo)), &["photo.png", "Hald", "9x8"]);
    Ok(())
}

fn the_cache_notices_changes() -> Result<()> {
    let (folder, cache) = (Folder::new(), FileCache::default());
    let path = folder.write("look.cube", CLEAN);
    let first = cache.lut(&path)?;
    assert!(Arc::ptr_eq(&first, &cache.lut(&path)?));

    // The same length and date, as after `cp -p`.
    let replacement = folder.write("new.cube", CLEAN.replace("0.5", "0.7"));
    std::fs::File::options().write(true).open(&replacement)?.set_modified(path.metadata()?.modified()?)?;
    std::fs::rename(replacement, &path)?;
    assert_eq!(cache.lut(&path)?.cube.as_ref().unwrap().entries[7][2], 0.7);

    std::fs::remove_file(&path)?;
    assert_says(&failure(cache.lut(&path)), &["look.cube"]);

    let frame = folder.save("dark.png", &noise(Size::new(4, 4), 1, Sample::U16));
    assert_eq!(cache.image(&frame)?.color.id(), cache.image(&frame)?.color.id());
    Ok(())
}

fn the_cache_is_bounded() -> Result<()> {
    let (folder, cache) = (Folder::new(), FileCache::default());
    let loaded: Vec<_> = (0..200)
        .map(|n| Ok(Arc::downgrade(&cache.lut(&folder.write(format!("{n}.cube"), CLEAN))?)))
        .collect::<Result<_>>()?;
    assert!(loaded[0].upgrade().is_none() && loaded[199].upgrade().is_some());
    Ok(())
}

fn a_chain_of_colours_becomes_a_cube() -> Result<()> {
    let folder = Folder::new();
    // Colours on the grid come back exactly.
    folder.save(
        "in.png",
        &image_from(Size::new(36, 6), 3, Sample::U16, |channel, x, y| [x % 6, x / 6, y][channel] as f32 / 5.0),
    );
    let look = "-f white_balance:temperature=4000 -f black_and_white:opacity=0.4,mask=luminance -f vibrance";
    folder.run(&format!("lut -o look.cube --size 6 {look}"), 0);
    folder.run(&format!("apply in.png -o direct.png {look}"), 0);
    folder.run("apply in.png -o baked.png -f lut3d:file=look.cube", 0);
    let [source, direct, baked] = ["in.png", "direct.png", "baked.png"].map(|name| values(&folder.open(name)));
    assert!(largest_difference(&direct, &baked) < 1e-4 && largest_difference(&direct, &source) > 0.1);

    folder.run("lut -o look.cube -f black_and_white", 1);
    folder.run("lut -o look.cube -f black_and_white --overwrite", 0);
    assert_eq!(cube::parse(&std::fs::read_to_string(folder.path("look.cube"))?)?.cube.unwrap().size, 33);
    folder.run("lut -o in.png --overwrite", 2);
    folder.run("lut -o other.cube --size 1", 2);
    let table = std::fs::read(folder.path("look.cube"))?;
    folder.run("lut -o look.cube -f lut3d:file=look.cube -f invert --overwrite", 2);
    assert!(std::fs::read(folder.path("look.cube"))? == table, "a table that the chain reads is a source");
    Ok(())
}

fn any_other_chain_is_refused_by_its_step() -> Result<()> {
    let engine = Engine::new(DeviceChoice::Cpu, Arc::new(FileCache::default()))?;
    let cases = [
        ("clarity", "neighbouring"),
        ("vignette", "varies"),
        ("invert:mask=linear", "varies"),
        ("invert:mask=luminance,mask_feather=1", "neighbouring"),
        ("levels:auto=tone", "whole image"),
        ("crop:left=10", "moves"),
        ("combine:file=dark.png", "second image"),
    ];
    for (step, cause) in cases {
        assert_says(&failure(engine.bake(&chain(&["exposure:ev=1", step, "invert"]), 5)), &["step 2", cause]);
    }
    Ok(())
}
