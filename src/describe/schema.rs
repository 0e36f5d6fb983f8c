//! The config's JSON schema, for editors.

use serde_json::{Map, Value, json};

use crate::config::{self, shape::Shape};

pub fn schema() -> String {
    let mut schema = of(&config::shape());
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = config::FILE_NAME.into();
    format!("{schema:#}\n")
}

fn of(shape: &Shape) -> Value {
    match shape {
        Shape::Text => json!({ "type": "string" }),
        Shape::Number => json!({ "type": "number" }),
        Shape::Flag => json!({ "type": "boolean" }),
        Shape::Choice(choices) => json!({ "enum": choices }),
        Shape::List(item) => json!({ "type": "array", "items": of(item) }),
        Shape::Either(_) => json!({ "anyOf": alternatives(shape).into_iter().map(of).collect::<Vec<_>>() }),
        Shape::Table(keys, others) => {
            let mut properties = Map::new();
            for key in keys {
                // Of two keys with one name, the config's check takes the first.
                properties.entry(key.name).or_insert_with(|| {
                    let mut property = of(&key.shape);
                    property["description"] = key.help.into();
                    property
                });
            }
            let others = others.as_deref().map_or(Value::Bool(false), of);
            json!({ "type": "object", "properties": properties, "additionalProperties": others })
        }
    }
}

pub fn alternatives(shape: &Shape) -> Vec<&Shape> {
    match shape {
        Shape::Either(shapes) => shapes.iter().flat_map(alternatives).collect(),
        _ => vec![shape],
    }
}
