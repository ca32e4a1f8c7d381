// Checks what Sworn wrote with Go's own note and tlog packages. It reads JSON on stdin, and exits 1 at the first fault.
package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type input struct {
	Keys []string
	// A log's leaves, and signed checkpoints of it.
	Leaves, Checkpoints []string
	// Signed notes of any other kind.
	Notes []string
	// Files in the tlog-proof format, and bodies of add-checkpoint calls.
	Proofs, Submissions []string
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func hashes(lines []string) (found []tlog.Hash) {
	for _, line := range lines {
		found = append(found, must(tlog.ParseHash(line)))
	}
	return found
}

func main() {
	var in input
	check(json.NewDecoder(os.Stdin).Decode(&in))
	var verifiers []note.Verifier
	for _, key := range in.Keys {
		verifiers = append(verifiers, must(note.NewVerifier(key)))
	}
	open := func(signed string) string {
		return must(note.Open([]byte(signed), note.VerifierList(verifiers...))).Text
	}

	var stored []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (found []tlog.Hash, _ error) {
		for _, index := range indexes {
			found = append(found, stored[index])
		}
		return found, nil
	})
	for n, leaf := range in.Leaves {
		stored = append(stored, must(tlog.StoredHashes(int64(n), []byte(leaf), reader))...)
	}
	checkpoint := func(signed string) (int64, tlog.Hash) {
		lines := strings.Split(open(signed), "\n")
		size, root := must(strconv.ParseInt(lines[1], 10, 64)), must(tlog.ParseHash(lines[2]))
		if size > int64(len(in.Leaves)) || must(tlog.TreeHash(size, reader)) != root {
			log.Fatalf("the checkpoint of size %d is not of these leaves", size)
		}
		return size, root
	}

	for _, signed := range in.Checkpoints {
		checkpoint(signed)
	}
	for _, signed := range in.Notes {
		open(signed)
	}
	for _, proof := range in.Proofs {
		head, signed, _ := strings.Cut(proof, "\n\n")
		lines := strings.Split(head, "\n")
		var event struct{ Header json.RawMessage }
		check(json.Unmarshal(must(base64.StdEncoding.DecodeString(strings.TrimPrefix(lines[1], "extra "))), &event))
		index := must(strconv.ParseInt(strings.TrimPrefix(lines[2], "index "), 10, 64))
		size, root := checkpoint(signed)
		check(tlog.CheckRecord(hashes(lines[3:]), size, root, index, tlog.RecordHash(event.Header)))
	}
	for _, submission := range in.Submissions {
		head, signed, _ := strings.Cut(submission, "\n\n")
		lines := strings.Split(head, "\n")
		old := must(strconv.ParseInt(strings.TrimPrefix(lines[0], "old "), 10, 64))
		size, root := checkpoint(signed)
		if old > 0 {
			check(tlog.CheckTree(hashes(lines[1:]), size, root, old, must(tlog.TreeHash(old, reader))))
		}
	}
	fmt.Println(len(in.Checkpoints) + len(in.Notes) + len(in.Proofs) + len(in.Submissions))
}
