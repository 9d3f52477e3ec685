//! XMP is kept as text, with whole properties cut out of it.

use std::ops::Range;

use anyhow::Result;
use roxmltree::Document;

const RDF: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
pub const PNG_KEYWORD: &str = "XML:com.adobe.xmp";

/// A packet's root element, less what editing makes untrue.
pub fn read(packet: &[u8]) -> Result<String> {
    let text = encoding_rs::UTF_8.decode(packet).0;
    // Padding may follow, or a JPEG's extended packet, which holds depth maps and unedited copies.
    let ends = ["</x:xmpmeta>", "<?xpacket end", "\0"];
    let end = ends.iter().filter_map(|end| Some(text.find(end)? + if end.starts_with("</") { end.len() } else { 0 }));
    let text = text[..end.min().unwrap_or(text.len())].trim();
    without(&text[Document::parse(text)?.root_element().range()], is_stale)
}

pub fn packet(root: &str) -> String {
    format!("<?xpacket begin=\"\u{feff}\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>\n{root}\n<?xpacket end=\"w\"?>")
}

pub fn without_gps(root: &str) -> Option<String> {
    without(root, is_gps).ok()
}

pub fn has_gps(root: &str) -> bool {
    without_gps(root).is_some_and(|rest| rest.len() < root.len())
}

/// Drops the largest properties until the packet fits in `limit` bytes, and names them.
pub fn shrink(root: &str, limit: usize) -> Result<(String, Vec<String>)> {
    let (mut root, mut dropped) = (root.to_owned(), Vec::new());
    while packet(&root).len() > limit {
        let document = Document::parse(&root)?;
        let largest = properties(&document).into_iter().max_by_key(|property| property.range.len());
        let Some(Property { name, range, .. }) = largest else { anyhow::bail!("the XMP data is too large") };
        dropped.push(name.to_owned());
        root.replace_range(range, "");
    }
    Ok((root, dropped))
}

/// Drones and 360° cameras have names of their own for a position.
fn is_gps(property: &Property) -> bool {
    let name = property.name.to_ascii_lowercase();
    ["gps", "latitude", "longitude", "longtitude", "altitude"].iter().any(|word| name.contains(word))
        || matches!(name.as_str(), "lat" | "lon" | "long" | "lng")
        || (property.namespace.contains("dji") && (name.ends_with("lat") || name.ends_with("lon")))
}

fn is_stale(&Property { namespace, name, .. }: &Property) -> bool {
    // Previews, gain maps, depth maps and films that were attached to the old pixels.
    const ATTACHMENTS: [&str; 9] = [
        "ns.adobe.com/xap/1.0/g/img",
        "ns.adobe.com/xmp/note",
        "ns.adobe.com/hdr-gain-map",
        "ns.apple.com/HDRGainMap",
        "ns.google.com/photos/1.0/container",
        "ns.google.com/photos/1.0/depthmap",
        "ns.google.com/photos/1.0/image",
        "ns.google.com/photos/1.0/camera",
        "ns.google.com/photos/dd/",
    ];
    let is_in = |schema: &str| namespace.contains(schema);
    ATTACHMENTS.into_iter().any(is_in)
        || name == "Thumbnails"
        || (is_in("ns.adobe.com/tiff/")
            && !matches!(
                name,
                "Make" | "Model" | "Software" | "DateTime" | "Artist" | "Copyright" | "ImageDescription"
            ))
        || (is_in("ns.adobe.com/exif/")
            && matches!(name, "PixelXDimension" | "PixelYDimension" | "ColorSpace" | "MakerNote"))
        || (is_in("ns.adobe.com/photoshop/") && matches!(name, "ICCProfile" | "ColorMode"))
}

struct Property<'a> {
    namespace: &'a str,
    name: &'a str,
    range: Range<usize>,
}

/// Elements and attributes below the RDF scaffolding, at any depth, in the order of the text.
fn properties<'a>(document: &'a Document) -> Vec<Property<'a>> {
    let mut found = Vec::new();
    for node in document.root_element().descendants().skip(1).filter(roxmltree::Node::is_element) {
        let tag = node.tag_name();
        found.push(Property { namespace: tag.namespace().unwrap_or_default(), name: tag.name(), range: node.range() });
        found.extend(node.attributes().map(|attribute| Property {
            namespace: attribute.namespace().unwrap_or_default(),
            name: attribute.name(),
            range: attribute.range(),
        }));
    }
    found.retain(|property| property.namespace != RDF);
    found
}

fn without(root: &str, is_unwanted: fn(&Property) -> bool) -> Result<String> {
    let document = Document::parse(root)?;
    let (mut kept, mut position) = (String::new(), 0);
    for Property { range, .. } in properties(&document).into_iter().filter(is_unwanted) {
        // A property inside one that was cut has gone with it.
        if range.start >= position {
            kept.push_str(&root[position..range.start]);
            position = range.end;
        }
    }
    Ok(kept + &root[position..])
}
