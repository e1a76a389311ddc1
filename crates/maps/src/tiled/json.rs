//! Turns Tiled's JSON maps, tilesets and templates into its XML, which is all that the `tiled` crate reads.

use std::{collections::BTreeMap, fmt::Write};

use quick_xml::escape::escape;
use serde_json::Value;

/// Fields that are no attributes in XML, or have other values there.
const NO_ATTRIBUTES: [&str; 6] =
    ["data", "encoding", "compression", "image", "version", "tiledversion"];

pub fn to_xml(json: &Value) -> String {
    let mut xml = Xml(String::new());
    match json {
        _ if json.get("layers").is_some() => xml.element("map", json, |xml| {
            list(&json["tilesets"]).for_each(|tileset| xml.tileset(tileset));
            list(&json["layers"]).for_each(|layer| xml.layer(layer));
        }),
        _ if json.get("object").is_some() => xml.element("template", &Value::Null, |xml| {
            json.get("tileset").into_iter().for_each(|tileset| xml.tileset(tileset));
            xml.object(&json["object"]);
        }),
        _ => xml.tileset(json),
    }
    xml.0
}

/// Scripts that write maps often have 32.0 for 32.
pub fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}

struct Xml(String);

impl Xml {
    fn layer(&mut self, json: &Value) {
        match json["type"].as_str() {
            Some("objectgroup") => self.objects(json),
            Some("imagelayer") => self.element("imagelayer", json, |_| {}),
            Some("group") => self
                .element("group", json, |xml| list(&json["layers"]).for_each(|it| xml.layer(it))),
            _ => self.element("layer", json, |xml| xml.data(json)),
        }
    }

    fn data(&mut self, json: &Value) {
        if json.get("data").or(json.get("chunks")).is_none() {
            return;
        }
        let is_packed = json["encoding"] == "base64";
        let compression = json["compression"].as_str().filter(|_| is_packed).unwrap_or_default();
        let encoding = if is_packed { "base64" } else { "csv" };
        self.begin("data", [("encoding", encoding.into()), ("compression", compression.into())]);
        self.tiles(&json["data"]);
        list(&json["chunks"])
            .for_each(|it| self.element("chunk", it, |xml| xml.tiles(&it["data"])));
        self.0 += "</data>";
    }

    fn tiles(&mut self, data: &Value) {
        self.0 += &escape(data.as_str().unwrap_or_default());
        for (index, tile) in list(data).enumerate() {
            self.0 += if index > 0 { "," } else { "" };
            match tile.as_u64() {
                Some(tile) => _ = write!(self.0, "{tile}"),
                None => self.0 += &escape(text(tile)),
            }
        }
    }

    fn objects(&mut self, json: &Value) {
        self.element("objectgroup", json, |xml| {
            list(&json["objects"]).for_each(|it| xml.object(it))
        });
    }

    fn object(&mut self, json: &Value) {
        self.element("object", json, |xml| {
            for shape in ["ellipse", "capsule", "point"].into_iter().filter(|&it| json[it] == true)
            {
                xml.empty(shape, []);
            }
            for shape in ["polygon", "polyline"].into_iter().filter(|&it| json[it].is_array()) {
                let points =
                    list(&json[shape]).map(|it| format!("{},{}", text(&it["x"]), text(&it["y"])));
                xml.empty(shape, [("points", Vec::from_iter(points).join(" "))]);
            }
            xml.0 += if json["text"].is_object() { "<text>text</text>" } else { "" };
        });
    }

    fn tileset(&mut self, json: &Value) {
        // Before Tiled 1.2, tiles and their properties were two tables by id.
        let mut tiles =
            BTreeMap::from_iter(list(&json["tiles"]).map(|it| (text(&it["id"]), it.clone())));
        tiles.extend(json["tiles"].as_object().cloned().unwrap_or_default());
        for (id, properties) in json["tileproperties"].as_object().into_iter().flatten() {
            let tile = tiles.entry(id.clone()).or_insert(Value::Object(<_>::default()));
            tile.as_object_mut().map(|tile| tile.insert("properties".into(), properties.clone()));
        }
        self.element("tileset", json, |xml| {
            xml.image(json);
            json.get("tileoffset").into_iter().for_each(|it| xml.element("tileoffset", it, |_| {}));
            for (id, mut tile) in tiles {
                tile.as_object_mut().map(|tile| tile.insert("id".into(), id.into()));
                xml.element("tile", &tile, |xml| xml.tile(&tile));
            }
        });
    }

    fn tile(&mut self, json: &Value) {
        self.image(json);
        json.get("objectgroup")
            .filter(|it| it.is_object())
            .into_iter()
            .for_each(|it| self.objects(it));
        if json["animation"].is_array() {
            self.element("animation", &Value::Null, |xml| {
                list(&json["animation"]).for_each(|frame| xml.element("frame", frame, |_| {}))
            });
        }
    }

    fn image(&mut self, json: &Value) {
        let names = [
            ("source", "image"),
            ("width", "imagewidth"),
            ("height", "imageheight"),
            ("trans", "transparentcolor"),
        ];
        if json["image"].is_string() {
            self.empty(
                "image",
                names.into_iter().filter_map(|(name, key)| Some((name, text(json.get(key)?)))),
            );
        }
    }

    /// They are a list, or before Tiled 1.2 and in a class's value a table.
    fn properties(&mut self, json: &Value) {
        let listed =
            list(json).map(|it| (text(&it["name"]), &it["value"], it["propertytype"].as_str()));
        let keyed =
            json.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), value, None));
        let mut plain = BTreeMap::<String, Vec<String>>::new();
        self.0 += "<properties>";
        for (name, value, class) in listed.chain(keyed) {
            match value {
                Value::Object(_) => {
                    let class = class.unwrap_or_default().into();
                    self.begin(
                        "property",
                        [("name", name), ("type", "class".into()), ("propertytype", class)],
                    );
                    self.properties(value);
                    self.0 += "</property>";
                }
                Value::Bool(value) => {
                    plain.entry(name).or_default().push(u8::from(*value).to_string())
                }
                // Reldens writes one name several times.
                value => plain.entry(name).or_default().push(text(value)),
            }
        }
        for (name, values) in plain {
            self.empty("property", [("name", name), ("value", values.join(","))]);
        }
        self.0 += "</properties>";
    }

    /// The plain fields of `json` are its attributes, and its properties come before the `rest`.
    fn element(&mut self, name: &str, json: &Value, rest: impl FnOnce(&mut Self)) {
        let is_layer =
            ["layer", "objectgroup", "imagelayer", "group", "map", "tileset"].contains(&name);
        let fields = json.as_object().into_iter().flatten().filter(|(key, _)| {
            let is_name = !key.is_empty() && key.bytes().all(|it| it.is_ascii_lowercase());
            is_name && !NO_ATTRIBUTES.contains(&key.as_str()) && !(is_layer && *key == "type")
        });
        self.begin(
            name,
            fields.filter_map(|(key, value)| match value {
                Value::Bool(value) => Some((key.as_str(), u8::from(*value).to_string())),
                Value::Number(_) | Value::String(_) => Some((key.as_str(), text(value))),
                _ => None,
            }),
        );
        json.get("properties").into_iter().for_each(|properties| self.properties(properties));
        rest(self);
        _ = write!(self.0, "</{name}>");
    }

    fn empty<'a>(&mut self, name: &str, attributes: impl IntoIterator<Item = (&'a str, String)>) {
        self.begin(name, attributes);
        _ = write!(self.0, "</{name}>");
    }

    fn begin<'a>(&mut self, name: &str, attributes: impl IntoIterator<Item = (&'a str, String)>) {
        _ = write!(self.0, "<{name}");
        attributes
            .into_iter()
            .for_each(|(key, value)| _ = write!(self.0, " {key}=\"{}\"", escape(value)));
        self.0 += ">";
    }
}

fn list(json: &Value) -> impl Iterator<Item = &Value> {
    json.as_array().into_iter().flatten()
}
