// The page around this frame has fetched the game with the entrant's token. Hand it on to the viewer.

document.getElementById("replay-data").textContent = parent.document.getElementById("own-replay").textContent;
