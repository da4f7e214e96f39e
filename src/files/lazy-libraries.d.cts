export function loadAjv(): {
  Ajv: typeof import("ajv").Ajv;
  Ajv2020: typeof import("ajv/dist/2020.js").Ajv2020;
  addFormats: import("ajv-formats").FormatsPlugin;
};

export function loadAtomicWriter(): typeof import("write-file-atomic");
