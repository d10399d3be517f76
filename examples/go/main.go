// Calls the bank through the client that oapi-codegen makes from its OpenAPI document.
package main

//go:generate sh -c "node ../../dist/cli/main.js openapi ../../idl/bank.ts > openapi.json"
//go:generate go tool oapi-codegen -package main -generate types,client -o bank.gen.go openapi.json

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
)

func main() {
	ctx := context.Background()
	bank := must(NewClientWithResponses(os.Args[1]))

	must(bank.BankAuditWithResponse(ctx, BankAuditJSONRequestBody{Line: "hello from Go"}))

	for _, request := range []BankWithdrawJSONRequestBody{
		{Id: "a", Cents: "30"},
		{Id: "a", Cents: "500"},
		{Id: "b", Cents: "1"},
	} {
		switch reply := must(bank.BankWithdrawWithResponse(ctx, request)); {
		case reply.JSON200 != nil:
			fmt.Printf("withdraw: %s cents left\n", reply.JSON200.Cents)
		case reply.JSON422 != nil:
			fmt.Printf("withdraw: %s, by %s cents\n", reply.JSON422.Message, reply.JSON422.Fields.Short)
		case reply.JSONDefault != nil:
			fmt.Printf("withdraw: %s: %s\n", reply.JSONDefault.Code, reply.JSONDefault.Message)
		default:
			log.Fatal(reply.Status())
		}
	}

	// A stream is JSON lines, which are read as they come.
	history := must(bank.BankHistory(ctx, BankHistoryJSONRequestBody{Id: "a", Limit: 10}))
	defer history.Body.Close()
	for lines := json.NewDecoder(history.Body); ; {
		var line struct {
			Item *Account
			End  bool
		}
		if err := lines.Decode(&line); err != nil || (line.Item == nil && !line.End) {
			log.Fatal("the history failed or was cut short")
		}
		if line.End {
			return
		}
		fmt.Printf("history: %s cents\n", line.Item.Cents)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
