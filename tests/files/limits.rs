//! Input at and past the stated limits, in a process with little memory and little processor time.

use std::process::Command;

use anyhow::Result;
use halation::io;
use halation::pixels::{Sample, Size};

use crate::support::*;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![
        too_many_pixels[Linux],
        files_that_are_too_large[Linux],
        chains_that_are_too_long[Linux],
        tables_that_are_too_large[Linux],
        formulas_that_are_too_deep[Linux],
        a_brush_at_its_limits_renders[Linux],
    ]
}

/// `halation apply` with 600 MB and 10 seconds of processor time, past which the system ends it.
fn confined(folder: &Folder, arguments: &[&str]) -> Command {
    if !folder.path("in.png").exists() {
        folder.save("in.png", &smooth(Size::new(40, 30), 3, Sample::U8));
    }
    let mut shell = folder.program("sh");
    shell
        .env("RAYON_NUM_THREADS", "2")
        .args(["-c", "ulimit -d 600000; ulimit -t 10; exec \"$0\" \"$@\""])
        .arg(binary());
    shell.args(["apply", "--device", "cpu", "--overwrite", "-o", "out.png"]).args(arguments);
    shell
}

#[track_caller]
fn refuses(folder: &Folder, arguments: &[&str], code: i32, words: &[&str]) {
    assert_says(&exits(&mut confined(folder, arguments), code).stderr, words);
}

fn too_many_pixels() -> Result<()> {
    let folder = Folder::new();
    let bmp = [&b"BM\0\0\0\0\0\0\0\0\x36\0\0\0\x28\0\0\0\x60\xea\0\0\x60\xea\0\0\x01\0\x18\0"[..], &[0; 64]].concat();
    let jpeg = {
        let mut file = encoded(&smooth(Size::new(16, 16), 3, Sample::U8), io::Format::Jpeg)?;
        let frame = file.windows(5).position(|bytes| bytes == [0xff, 0xc0, 0, 17, 8]).unwrap();
        file[frame + 5..][..4].copy_from_slice(&[0xea, 0x60, 0xea, 0x60]);
        file
    };
    let headers: [&[u8]; 6] = [
        b"P6 60000 60000 255\n",
        b"PF 60000 60000 -1\n",
        b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 60000 +X 60000\n",
        b"GIF89a\x60\xea\x60\xea\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;",
        &bmp,
        &jpeg,
    ];
    for header in headers {
        folder.write("huge", header);
        refuses(&folder, &["huge"], 1, &["limit"]);
    }
    folder.write("long", "P5 500001 1 255\n");
    refuses(&folder, &["long"], 1, &["500001x1", "limit"]);
    refuses(&folder, &["in.png", "-f", "resize:width=60000,height=60000"], 1, &["step 1", "limit"]);
    // Within the limit, but not within this process's memory.
    refuses(&folder, &["in.png", "-f", "resize:width=30000,height=30000"], 1, &["out of memory"]);
    Ok(())
}

fn files_that_are_too_large() -> Result<()> {
    let folder = Folder::new();
    for (name, limit) in
        [("a.tif", io::MAX_IMAGE_BYTES), ("a.toml", io::MAX_CHAIN_BYTES), ("a.cube", io::MAX_CUBE_BYTES)]
    {
        std::fs::File::create(folder.path(name))?.set_len(limit + 1)?;
    }
    refuses(&folder, &["a.tif"], 1, &["a.tif", "limit of 40000 MB"]);
    refuses(&folder, &["in.png", "--chain", "a.toml"], 1, &["a.toml", "limit of 16 MB"]);
    refuses(&folder, &["in.png", "-f", "lut3d:file=a.cube"], 1, &["a.cube", "limit of 1000 MB"]);
    std::fs::rename(folder.path("a.toml"), folder.path("in.png.halation.toml"))?;
    refuses(&folder, &["in.png"], 1, &["in.png.halation.toml", "limit of 16 MB"]);
    Ok(())
}

fn chains_that_are_too_long() -> Result<()> {
    let folder = Folder::new();
    let steps = |count: usize| {
        let pair = "[[step]]\nfilter = 'exposure'\nev = 0.01\n[[step]]\nfilter = 'unsharp'\nopacity = 0.5\n";
        folder.write("a.toml", format!("version = 2\n{}", pair.repeat(count / 2)))
    };
    steps(256);
    exits(&mut confined(&folder, &["in.png", "--chain", "a.toml"]), 0);
    refuses(&folder, &["in.png", "--chain", "a.toml", "-f", "invert"], 2, &["at most 256"]);
    steps(100_000);
    refuses(&folder, &["in.png", "--chain", "a.toml"], 1, &["at most 256"]);

    let keys: String = (0..300_000).map(|number| format!("key{number} = 1\n")).collect();
    for rest in [keys, format!("step = {}", "[".repeat(100_000)), format!("{}b = 1", "a.".repeat(100_000))] {
        folder.write("a.toml", format!("version = 1\n{rest}"));
        refuses(&folder, &["in.png", "--chain", "a.toml"], 1, &["line"]);
    }
    Ok(())
}

fn tables_that_are_too_large() -> Result<()> {
    let folder = Folder::new();
    for (text, words) in [
        ("LUT_3D_SIZE 257", "2 to 256"),
        ("LUT_3D_SIZE 4294967298", "2 to 256"),
        ("LUT_1D_SIZE 65537", "2 to 65536"),
        ("LUT_3D_SIZE 256\n0 0 0", "ends after 1 rows"),
    ] {
        folder.write("a.cube", text);
        refuses(&folder, &["in.png", "-f", "lut3d:file=a.cube"], 1, &["line", words]);
    }
    folder.write("a.cube", format!("LUT_3D_SIZE 129\n{}", "0 0.5 1\n".repeat(129 * 129 * 129)));
    exits(&mut confined(&folder, &["in.png", "-f", "lut3d:file=a.cube"]), 0);
    Ok(())
}

fn formulas_that_are_too_deep() -> Result<()> {
    let folder = Folder::new();
    let parameter = halation::filters::find("formula")?.params[0].name;
    let step = |text: String| format!("formula:{parameter}={text}");
    let nested = |depth: usize| step(format!("{}v{}", "(".repeat(depth), ")".repeat(depth)));
    exits(&mut confined(&folder, &["in.png", "-f", &nested(30)]), 0);
    for (spec, limit) in [
        (nested(900), "32"),
        (step(format!("{}v", "-".repeat(1900))), "32"),
        (step(format!("v{}", "+v".repeat(900))), "128"),
        (nested(50_000), "2000"),
    ] {
        refuses(&folder, &["in.png", "-f", &spec], 2, &[limit]);
    }
    Ok(())
}

/// Hard and soft strokes of every size, which wander all over a picture that is wide enough for the finest grid.
fn a_brush_at_its_limits_renders() -> Result<()> {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(8));
    let mut text = "version = 2\n[[step]]\nfilter = 'invert'\n[[step.mask.part]]\nshape = 'brush'\n".to_owned();
    for _ in 0..2000 {
        let mut place = [100.0 * random.f64(), 100.0 * random.f64()];
        let (size, softness) = (0.2 * 60_f64.powf(random.f64()), f64::from(random.u8(..3)) * 0.4);
        let mut wander = |_| {
            place = place.map(|at| at + 4.0 * random.f64() - 2.0);
            place
        };
        let points: Vec<_> = (0..25).map(&mut wander).collect();
        text += &format!(
            "[[step.mask.part.stroke]]\nsize = {size}\nsoftness = {softness}\nflow = 0.3\npoints = {points:?}\n"
        );
    }
    folder.write("a.toml", text);
    folder.write("black.pgm", [&b"P5 6000 4000 255\n"[..], &vec![0; 24_000_000]].concat());
    exits(&mut confined(&folder, &["black.pgm", "--chain", "a.toml"]), 0);
    assert!(folder.open("out.png").value(0, 3000, 2000) > 0.25);
    Ok(())
}
