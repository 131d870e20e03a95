package main

import "github.com/spf13/cobra"

func threatMapCommand() *cobra.Command { return &cobra.Command{Use: "threat-map", Hidden: true} }
