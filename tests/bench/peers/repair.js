// Reads [{text, schema}], and writes what jsonrepair and then ajv make of each, with null for a refusal.
import { json } from "node:stream/consumers";
import Ajv from "ajv/dist/2020.js";
import { jsonrepair } from "jsonrepair";

// useDefaults and removeAdditional stay off: they add and drop values rather than coerce them.
const ajv = new Ajv({ coerceTypes: "array", strict: false, validateFormats: false, validateSchema: false });

function repair({ text, schema }) {
  const validate = ajv.compile(schema);
  try {
    const value = JSON.parse(jsonrepair(text));
    return validate(value) ? value : null;
  } catch {
    return null;
  }
}

console.log(JSON.stringify((await json(process.stdin)).map(repair)));
