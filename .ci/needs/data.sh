packages+=(mariadb-server-core python3-ipykernel python3-nbformat)
