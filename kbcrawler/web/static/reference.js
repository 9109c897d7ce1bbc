// The JSON API, drawn from its OpenAPI description.

import { description } from "./client.js";
import { h } from "./dom.js";
import { badge, heading } from "./parts.js";

export async function referenceView() {
  const api = await description();
  const resolved = (schema) =>
    schema.$ref ? api.components.schemas[schema.$ref.split("/").at(-1)] : schema;

  /** A schema as the JSON that it describes, with types in place of values. */
  function shape(reference, indent = "") {
    const { anyOf, items, prefixItems, properties, type } = resolved(reference);
    if (anyOf) return anyOf.map((option) => shape(option, indent)).join(" | ");
    if (items || prefixItems) {
      return `[${(prefixItems ?? [items]).map((item) => shape(item, indent)).join(", ")}]`;
    }
    if (!properties) return type ?? "any";
    const lines = Object.entries(properties).map(([name, value]) =>
      `${indent}  ${name}: ${shape(value, `${indent}  `)}\n`);
    return `{\n${lines.join("")}${indent}}`;
  }

  const json = (title, body) => body &&
    [h("h2.label", title), h("pre.raw", shape(body.content["application/json"].schema))];
  const parameter = ({ name, required, description: text, schema }) =>
    h("li", h("code", name), " ", required && badge("required"), " ", text,
      (schema.default || null) && ` Default: ${schema.default}.`);
  const operation = (path, method, { description: text, parameters, requestBody, responses }) =>
    h("li", h("details",
      h("summary.row", h("span.outcome", badge(method.toUpperCase(), method === "get" ? "good" : "warn")),
        h("span.what", h("b", path), h("small", text))),
      h("div.operation",
        parameters && [h("h2.label", "Parameters"), h("ul", parameters.map(parameter))],
        json("Body", requestBody), json("Response", responses[200]))));

  const token = api.components.securitySchemes ? ` \\\n  -H "Authorization: Bearer $KB_SERVE_TOKEN"` : "";
  const example = `curl ${new URL("api/ask", location.href)}${token} \\\n` +
    `  -H "Content-Type: application/json" \\\n  -d '{"question": "How do I contact you?"}'`;
  return [
    heading("JSON API", [
      "All that this page shows, for your own programs. The OpenAPI description is ",
      h("a", { href: "openapi.json" }, "openapi.json"), ".",
    ]),
    h("div.card", h("pre.raw", example)),
    h("ul.rows", Object.entries(api.paths).map(([path, methods]) =>
      Object.entries(methods).map(([method, details]) => operation(path, method, details)))),
  ];
}
