"""A Tk program that appends what it receives to a file, one JSON list a line."""
import json
import sys
import tkinter as tk

log = open(sys.argv[1], "a", buffering=1)


def record(*event):
    print(json.dumps(event), file=log)


root = tk.Tk(className="Pad")
root.title('Pad "ü"')
root.geometry("600x400+900+500")
text = tk.Text(root, height=6)
text.pack(fill="x")
text.focus_set()
canvas = tk.Canvas(root, background="white", highlightthickness=0)
canvas.pack(fill="both", expand=True)
canvas.create_rectangle(394, 94, 406, 106, fill="#ff0000", outline="", tags="target")
canvas.tag_bind("target", "<Button-1>", lambda event: record("hit"))
canvas.bind("<ButtonPress>", lambda event: record("down", event.num, event.x_root, event.y_root, event.state & 5))
canvas.bind("<ButtonRelease-1>", lambda event: record("up", event.x_root, event.y_root))
root.bind("<Control-s>", lambda event: record("text", text.get("1.0", "end-1c")))
root.bind("<Control-plus>", lambda event: record("zoom"))
root.mainloop()
