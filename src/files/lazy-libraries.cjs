// Libraries that most commands never need, such as a schema compiler when every file is sound. Their callers are
// synchronous, which rules out `import()`, and a plain `require` is the only other lazy load that a bundler follows.
exports.loadAjv = () => ({
  Ajv: require("ajv").Ajv,
  Ajv2020: require("ajv/dist/2020.js").Ajv2020,
  addFormats: require("ajv-formats"),
});

exports.loadAtomicWriter = () => require("write-file-atomic");
