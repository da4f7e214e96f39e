// A sound file needs no schema compiler, so `validate` shouldn't load one. The callers are synchronous, which rules out
// `import()`, and a plain `require` is the only other lazy load that an application's bundler follows.
exports.loadAjv = () => ({
  Ajv: require("ajv").Ajv,
  Ajv2020: require("ajv/dist/2020.js").Ajv2020,
  addFormats: require("ajv-formats"),
});
