package convert

// Cursor adds nothing to the prompts that its hooks see.
var Cursor = Agent{Name: "cursor", folder: ".cursor"}
