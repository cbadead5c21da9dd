// Plays the move that does most for its own families in the elevators, and least for its rivals'.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"strings"
)

type Welcome struct {
	Players  int
	Families [][]string // by seat
}

type Turn struct {
	LegalMoves []string `json:"legal_moves"`
	Families   []string // our own
	Queues     [][]string
	Elevators  []Elevator
	Seed       int
}

type Elevator struct {
	Points  []float64
	Doubles []string
}

// Spite is what a rival's point costs, where one of our own is worth 1.
var options = struct{ Spite float64 }{Spite: 0.5}

var owned []string // the families that score for some seat

var cutsBefore = map[string]string{
	"girl": "boy", "boy": "mother", "mother": "father", "father": "grandma", "grandma": "grandpa", "grandpa": "girl",
}

func family(card string) string { return card[:strings.Index(card, "-")] }
func person(card string) string { return card[strings.Index(card, "-")+1:] }

func contains(words []string, wanted string) bool {
	for _, word := range words {
		if word == wanted {
			return true
		}
	}
	return false
}

// afterMove is the queue after a card has cut in or dragged, and any three of a kind have left.
func afterMove(queue []string, card, drag string) []string {
	var after, rest []string
	placed := false
	for _, other := range queue {
		if !placed && person(other) == cutsBefore[person(card)] {
			after, placed = append(after, card), true
		}
		if other != drag {
			after = append(after, other)
		}
	}
	if !placed {
		after = append(after, card)
	}
	if drag != "" {
		after = append(after, drag)
	}
	for _, other := range after {
		if person(other) != person(card) {
			rest = append(rest, other)
		}
	}
	if len(after)-len(rest) == 3 {
		return rest
	}
	return after
}

// worth is what a queue would be worth to us if the round ended now.
func worth(queue []string, elevator Elevator, turn Turn) (total float64) {
	for place, card := range queue {
		if place >= len(elevator.Points) || person(card) == "lost_child" || !contains(owned, family(card)) {
			continue
		}
		points := elevator.Points[place]
		if contains(elevator.Doubles, person(card)) {
			points *= 2
		}
		if !contains(turn.Families, family(card)) {
			points *= -options.Spite
		}
		total += points
	}
	return total
}

// gain rates a move, which reads "CARD to QUEUE [drag CARD] [draw PILE]".
func gain(move string, turn Turn) float64 {
	words, drag, setBonus := strings.Fields(move), "", 0.0
	if strings.Contains(move, " drag ") {
		drag = words[4]
	}
	at, _ := strconv.Atoi(words[2])
	before := turn.Queues[at]
	after := afterMove(before, words[0], drag)
	if len(after) < len(before) {
		setBonus = 1
	}
	return worth(after, turn.Elevators[at], turn) - worth(before, turn.Elevators[at], turn) + setBonus
}

func play(turn Turn) string {
	var best []string
	var most float64
	for _, move := range turn.LegalMoves {
		if value := gain(move, turn); best == nil || value > most {
			best, most = []string{move}, value
		} else if value == most {
			best = append(best, move)
		}
	}
	return fmt.Sprintf("%s # gain %g", best[turn.Seed%len(best)], most) // the replay shows what follows the #
}

func decode[T any](text []byte, into *T) T {
	if err := json.Unmarshal(text, into); err != nil {
		log.Fatal(err)
	}
	return *into
}

func main() {
	if given := os.Getenv("ELEVATORS_OPTIONS"); given != "" {
		decode([]byte(given), &options)
	}
	for input := json.NewDecoder(os.Stdin); ; {
		var line json.RawMessage
		if err := input.Decode(&line); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		switch decode(line, &struct{ Type string }{}).Type {
		case "welcome":
			welcome := decode(line, &Welcome{})
			for _, families := range welcome.Families {
				owned = append(owned, families...)
			}
			fmt.Fprintf(os.Stderr, "%d players, spite %g\n", welcome.Players, options.Spite) // standard error is the log
			fmt.Println("ready")
		case "turn":
			fmt.Println(play(decode(line, &Turn{})))
		}
	}
}
