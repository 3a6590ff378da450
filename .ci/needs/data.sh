packages+=(curl mariadb-client-core mariadb-server-core python3-ipykernel python3-nbformat)
steps+=(download_embedding_model)

# The tests of `hanzo vector setup` serve these files from loopback.
download_embedding_model() {
  local file target
  for file in config.json tokenizer.json tokenizer_config.json onnx/model.onnx onnx/model_quantized.onnx; do
    target="$TOOLS/minilm/$file"
    [[ ! -e $target ]] || continue
    curl --fail --silent --show-error --location --retry 3 --create-dirs --output "$target.part" \
      "${HF_ENDPOINT:-https://huggingface.co}/Xenova/all-MiniLM-L6-v2/resolve/main/$file"
    mv "$target.part" "$target"
  done
}
