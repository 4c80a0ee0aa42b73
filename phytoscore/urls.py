from django.urls import include, path

urlpatterns = [path("api/v1/", include("frontend.api.urls")), path("", include("frontend.urls"))]
handler500 = "frontend.views.errors.server_error"
