//! Metadata through an export, as exiftool sets it and finds it.

use anyhow::Result;
use halation::pixels::{Sample, Size};
use serde_json::{Value, json};

use crate::support::*;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![
        is_kept_between_any_two_formats[Exiftool],
        is_kept_in_avif[Exiftool, Libheif],
        no_gps_leaves_no_position_anywhere[Exiftool],
        strip_leaves_only_the_profile[Exiftool],
        no_old_thumbnail_survives[Exiftool],
        pixel_size_follows_a_resize_and_a_turn[Exiftool, Python],
        a_microscope_stack_keeps_its_values_and_pixel_size[Python],
        xmp_too_large_for_jpeg_loses_only_its_largest_property[Exiftool],
        a_camera_set_to_adobe_rgb_needs_no_profile[Exiftool],
        real_photographs_keep_their_tags[Exiftool, Corpus],
    ]
}

const FORMATS: [&str; 4] = ["jpg", "png", "tif", "webp"];

/// A sideways photograph, 60x40 as stored, with tags of every kind.
fn photograph(folder: &Folder, extension: &str) -> String {
    let name = format!("photo.{extension}");
    let tags = [
        "-EXIF:Make=Acme",
        "-EXIF:LensModel=50mm f/1.4",
        "-EXIF:DateTimeOriginal=2020:01:02 03:04:05",
        "-EXIF:ExposureCompensation=-0.5",
        "-EXIF:Orientation=6",
        "-EXIF:GPSLatitude=48.5",
        "-EXIF:GPSLatitudeRef=N",
        "-XMP-dc:Title=Źdźbło <写真> & more",
        "-XMP-tiff:Orientation=6",
        "-XMP-exif:GPSLongitude=2.25",
        "-XMP-drone-dji:GpsLatitude=48.5",
        "-XMP-iptcExt:LocationShown={City=Paris,GPSLatitude=48.5}",
    ];
    tag(&folder.save(&name, &smooth(Size::new(60, 40), 3, Sample::U8)), &tags);
    name
}

fn keys_with<'a>(tags: &'a Value, word: &str) -> Vec<&'a String> {
    tags.as_object().unwrap().keys().filter(|key| key.to_lowercase().contains(word)).collect()
}

#[track_caller]
fn assert_described(tags: &Value) {
    let wanted =
        ["IFD0:Make", "ExifIFD:LensModel", "ExifIFD:DateTimeOriginal", "ExifIFD:ExposureCompensation", "XMP-dc:Title"];
    let expected = json!(["Acme", "50mm f/1.4", "2020:01:02 03:04:05", -0.5, "Źdźbło <写真> & more"]);
    assert_eq!(json!(wanted.map(|key| &tags[key])), expected, "{tags:#}");
    assert_eq!((&tags["IFD0:Orientation"], &tags["XMP-tiff:Orientation"]), (&json!(1), &Value::Null));
    assert_eq!((&tags["ExifIFD:ExifImageWidth"], &tags["ICC-header:ColorSpaceData"]), (&json!(40), &json!("RGB ")));
    assert!(tags["ExifTool:Validate"].as_str().unwrap().starts_with("0 "), "exiftool finds errors: {tags:#}");
}

fn is_kept_between_any_two_formats() -> Result<()> {
    let folder = Folder::new();
    for source in FORMATS.map(|extension| photograph(&folder, extension)) {
        for to in FORMATS {
            folder.run(&format!("apply {source} -o out.{to} --overwrite"), 0);
            let tags = exiftool(&folder.path(format!("out.{to}")))?;
            assert_described(&tags);
            assert_eq!((&tags["GPS:GPSLatitude"], &tags["XMP-exif:GPSLongitude"]), (&json!(48.5), &json!(2.25)));
        }
    }
    Ok(())
}

fn is_kept_in_avif() -> Result<()> {
    let folder = Folder::new();
    folder.run(&format!("apply {} -o out.avif", photograph(&folder, "jpg")), 0);
    folder.run("apply out.avif -o again.png", 0);
    for name in ["out.avif", "again.png"] {
        assert_described(&exiftool(&folder.path(name))?);
    }
    Ok(())
}

fn no_gps_leaves_no_position_anywhere() -> Result<()> {
    let folder = Folder::new();
    let source = photograph(&folder, "jpg");
    assert!(keys_with(&exiftool(&folder.path(&source))?, "gps").len() >= 5);
    for to in FORMATS {
        folder.run(&format!("apply {source} -o out.{to} --metadata no-gps"), 0);
        let tags = exiftool(&folder.path(format!("out.{to}")))?;
        assert_described(&tags);
        assert_eq!(keys_with(&tags, "gps"), [""; 0]);
        assert_eq!(tags["XMP-iptcExt:LocationShownCity"], "Paris");
    }
    Ok(())
}

fn strip_leaves_only_the_profile() -> Result<()> {
    let folder = Folder::new();
    let source = photograph(&folder, "jpg");
    tag(&folder.path(&source), &["-IPTC:City=Paris"]);
    for to in FORMATS {
        folder.run(&format!("apply {source} -o out.{to} --metadata strip"), 0);
        let tags = exiftool(&folder.path(format!("out.{to}")))?;
        for word in ["gps", "xmp", "exififd", ":make", "iptc"] {
            assert_eq!(keys_with(&tags, word), [""; 0]);
        }
        assert_eq!(tags["ICC-header:ColorSpaceData"], "RGB ");
    }
    Ok(())
}

fn no_old_thumbnail_survives() -> Result<()> {
    let folder = Folder::new();
    let source = folder.path(photograph(&folder, "jpg"));
    let thumbnail = folder.save("thumbnail.jpg", &noise(Size::new(16, 16), 3, Sample::U8));
    let [exif, xmp] =
        ["-ThumbnailImage", "-XMP-xmp:ThumbnailImage"].map(|name| format!("{name}<={}", thumbnail.display()));
    tag(&source, &[&exif, &xmp, "-IPTC:City=Paris"]);
    let before = exiftool(&source)?;
    assert!(!before["IFD1:ThumbnailImage"].is_null() && !before["XMP-xmp:ThumbnailImage"].is_null());
    for to in FORMATS {
        folder.run(&format!("apply photo.jpg -o out.{to}"), 0);
        let tags = exiftool(&folder.path(format!("out.{to}")))?;
        assert_eq!(keys_with(&tags, "thumbnail"), [""; 0]);
        assert_eq!(tags["IPTC:City"] == "Paris", matches!(to, "jpg" | "tif"));
    }
    Ok(())
}

fn pixel_size_follows_a_resize_and_a_turn() -> Result<()> {
    let folder = Folder::new();
    let source = folder.save("scan.tif", &smooth(Size::new(60, 40), 3, Sample::U8));
    tag(&source, &["-XResolution=254", "-YResolution=127", "-ResolutionUnit=2", "-Orientation=6"]);
    for to in FORMATS {
        folder.run(&format!("apply scan.tif -o half.{to} -f resize:scale=0.5"), 0);
        folder.run(&format!("apply half.{to} -o {to}.tif"), 0);
        let size = numbers(&peer("read.py", [folder.path(format!("{to}.tif"))])?[0]["pixel_size"]);
        assert_eq!(size, [400.0, 200.0], "through {to}");
    }
    assert_eq!(exiftool(&folder.path("half.png"))?["PNG-pHYs:PixelsPerUnitX"], 2500);
    assert_eq!(exiftool(&folder.path("half.jpg"))?["IFD0:XResolution"], 63.5);
    Ok(())
}

fn a_microscope_stack_keeps_its_values_and_pixel_size() -> Result<()> {
    let folder = Folder::new();
    let cases = peer("write.py", [folder.path("")])?;
    let stack = cases.iter().find(|case| case["file"] == "imagej.tif").unwrap();
    assert_says(&folder.run("apply imagej.tif --page 12 --depth 32 -o out.tif", 0).stderr, &["page 12 of 12"]);
    let read = &peer("read.py", [folder.path("out.tif")])?[0];
    assert_eq!((numbers(&read["values"]), numbers(&read["pixel_size"])), (numbers(&stack["values"]), vec![0.1, 0.1]));
    Ok(())
}

fn xmp_too_large_for_jpeg_loses_only_its_largest_property() -> Result<()> {
    let folder = Folder::new();
    tag(&folder.path(photograph(&folder, "png")), &[&format!("-XMP-dc:Description={}", "long ".repeat(15_000))]);
    assert_says(&folder.run("apply photo.png -o out.jpg", 0).stderr, &["description", "too large"]);
    assert_described(&exiftool(&folder.path("out.jpg"))?);
    Ok(())
}

fn a_camera_set_to_adobe_rgb_needs_no_profile() -> Result<()> {
    let folder = Folder::new();
    let path = folder.path(photograph(&folder, "jpg"));
    tag(&path, &["-ICC_Profile=", "-EXIF:ColorSpace=65535", "-EXIF:InteropIndex=R03"]);
    assert_says(folder.open("photo.jpg").space.name(), &["Adobe RGB"]);
    folder.run("apply photo.jpg -o out.jpg --profile srgb", 0);
    let tags = exiftool(&folder.path("out.jpg"))?;
    assert_eq!((&tags["ExifIFD:ColorSpace"], &tags["InteropIFD:InteropIndex"]), (&json!(1), &Value::Null));
    Ok(())
}

fn real_photographs_keep_their_tags() -> Result<()> {
    let folder = Folder::new();
    for name in [
        "jpeg/FujiFilm_FinePixS2Pro.jpg",
        "jpeg/paris_exif_xmp_icc.jpg",
        "jpeg/apple_gainmap_display_p3.jpg",
        "photo/dog_exif_extended_xmp_icc.jpg",
    ] {
        let source = corpus().join(name);
        exits(folder.command().arg("apply").arg(&source).args(["-o", "out.jpg", "--overwrite"]), 0);
        let (before, after) = (exiftool(&source)?, exiftool(&folder.path("out.jpg"))?);
        let kept =
            ["IFD0:Model", "ExifIFD:DateTime", "ExifIFD:Lens", "ExifIFD:FNumber", "GPS:", "XMP-dc:", "ICC_Profile:"];
        let keys: Vec<_> = kept.iter().flat_map(|word| keys_with(&before, &word.to_lowercase())).collect();
        assert!(keys.len() > 10);
        keys.into_iter().for_each(|key| assert_eq!(before[key], after[key], "{key} of {name}"));
    }
    Ok(())
}
