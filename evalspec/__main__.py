from evalspec.cli import app

app(prog_name="evalspec")
