# It needs no provider and no account, so it runs anywhere.
variable "prefix" {
  type = string
}

resource "terraform_data" "suffix" {}

output "queue" {
  value = "${var.prefix}-${substr(terraform_data.suffix.id, 0, 8)}"
}
