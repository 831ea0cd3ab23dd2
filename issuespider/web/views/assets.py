"""Static files: the style sheet, scripts and icons."""

from importlib import resources
from mimetypes import MimeTypes

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse

_MIME_TYPES = MimeTypes()  # ignores the Windows registry, which may map .js to text/plain


@login_not_required
def serve_asset(request: HttpRequest, name: str) -> HttpResponse:
    """Return the static file `name`."""
    for file in resources.files("issuespider.web").joinpath("static").iterdir():
        if file.name == name:
            content_type = _MIME_TYPES.guess_file_type(name)[0]
            return HttpResponse(
                file.read_bytes(), content_type, headers={"Cache-Control": "max-age=600"}
            )
    raise Http404
