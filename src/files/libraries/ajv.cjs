module.exports = {
  Ajv: require("ajv").Ajv,
  Ajv2020: require("ajv/dist/2020.js").Ajv2020,
  addFormats: require("ajv-formats"),
};
