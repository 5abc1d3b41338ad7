from tests.hub.access import FOREIGNER, MEMBERS, Row
from tests.hub.registry import uploads

LINE = {
    "manifest": {"schema": "product-line/1", "name": "lab"},
    "files": uploads.entries({"lined/SKILL.md": uploads.skill("lined")}),
}

ROWS = [Row("POST /v1/product-lines", MEMBERS | FOREIGNER, fields=LINE)]
