fn main() {
    imrad_engine::serve(imrad_engine::webgpu::on_webgpu);
}
