package convert

// Copilot reads the prompts of GitHub Copilot CLI.
var Copilot = Agent{
	Name: "copilot", folder: ".copilot", folderVariable: "COPILOT_HOME",
	markers: []marker{
		{"<skill-context", KindInstructions},
		{"<system_notification>", KindNotification},
	},
}
