"""The Django recipe of docs/clients.md, with its migration, in the working directory."""
import sys
from pathlib import Path

import django
from django.apps import apps
from django.conf import settings
from django.core.management import call_command

Path("shop").mkdir()
Path("shop/__init__.py").touch()
Path("shop/models.py").write_text(f"""
import leafd
from django.db import models

leaf = leafd.Client({sys.argv[1]!r}, timeout=60)

def next_order_id():
    return leaf.tag("orders").next()

class Order(models.Model):
    id = models.BigIntegerField(primary_key=True, default=next_order_id, editable=False)
""")
sys.path.insert(0, str(Path.cwd()))
settings.configure(INSTALLED_APPS=["shop"], DATABASES={
    "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}})
django.setup()
call_command("makemigrations", "shop")
call_command("migrate")
call_command("makemigrations", "--check")

Order = apps.get_model("shop.Order")
first = Order().id
assert Order.objects.create().id == first + 1
Order.objects.bulk_create(Order() for _ in range(1000))
assert sorted(Order.objects.values_list("id", flat=True)) == list(range(first + 1, first + 1002))
